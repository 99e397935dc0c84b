"""Every command once, each on a job of seconds. They run in order in one folder, and use each other's files.

`review` waits for people and is left out. `embed` needs the default models (EVENFACE_MODELS).
"""

from pathlib import Path

import numpy as np
import polars as pl

FACES = "faces.npy --faces faces.csv --group gender --group ethnicity"
COMMANDS = {
    "demo": "demo -o out",
    "plan": "plan --gate group_fnmr<=0.04 --expect fnmr=0.015 --groups 8",
    "check": "check out/inputs/scores.csv",
    "audit, of a table": "audit out/inputs/scores.csv -o table",
    "audit, of embeddings": "audit out/inputs/embeddings.npy --faces out/inputs/faces.csv -o all-pairs",
    "probe": f"probe {FACES}",
    "compare": "compare faces.npy --faces faces.csv --group gender --method transport --method faircal",
    "fit": f"fit {FACES} -o map.safetensors",
    "fit --budget": f"fit {FACES} --budget 0.05 -o budget.safetensors",
    "fit --method adversarial": f"fit {FACES} --method adversarial -o adversarial.safetensors",
    "apply": "apply out/fit/mitigation.safetensors out/inputs/embeddings.npy -o mapped.npy",
    "export": "export map.safetensors -o map.onnx",
    "embed": "embed {data}/lfw/photos -o embedded",
    "enroll": "enroll people.db out/inputs/embeddings.npy --faces out/inputs/faces.csv --threshold 0.5",
    "verify": "verify people.db probe.npy --person sim0001",
    "identify": "identify people.db probe.npy --threshold 0.5",
    "forget": "forget people.db sim0001",
    "dataset propose": "dataset propose faces.npy --faces faces.csv --preset bfw -o project",
    "dataset build": "dataset build out/inputs/faces.csv --people-per-group 100 --faces-per-person 25 -o set",
}


def write_inputs(folder: Path, data: Path) -> None:
    """1,280 of BFW's faces under FaceNet: 20 people of each subgroup, with eight faces each."""
    faces = pl.read_csv(data / "bfw" / "faces.csv").with_row_index("row").filter(fold=1).drop("fold")
    faces = faces.group_by("person", maintain_order=True).head(8)
    np.save(folder / "faces.npy", np.load(data / "bfw" / "facenet.npy")[faces["row"]])
    faces.drop("row").write_csv(folder / "faces.csv")
    np.save(folder / "probe.npy", np.random.default_rng(0).standard_normal(128))  # as wide as the demo's
