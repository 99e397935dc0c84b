"""The command that acts on a comparison's verdict."""

from collections.abc import Mapping
from typing import Any

from evenface.comparison.report.verdict import best_hiders
from evenface.comparison.result import Comparison
from evenface.mitigate.methods import METHODS
from evenface.read.options import ReadOptions
from evenface.render.commands import Step, file_for, table_options


def next_step(comparison: Comparison, given: Mapping[str, Any], *, doubted: bool) -> Step | None:
    """`given` are the arguments of `compare`. There is no step for the user's own method."""
    options, advice = table_options(ReadOptions.of(given)), comparison.recommendation
    embeddings = file_for(given["embeddings"], "EMBEDDINGS.npy")
    fmr = comparison.targets[comparison.headline].target_fmr
    hiders = [] if doubted else best_hiders(comparison.methods)
    if advice.method is not None:
        name, budget = advice.method, advice.budget
        purpose = "fit it" if advice.verdict == "recommended" else "fit it, if that price is acceptable"
    elif hiders:
        name, budget = hiders[0].name, hiders[0].budget
        purpose = f"fit {hiders[0].label}, if hiding is worth that price"
    else:
        options |= {"pairs": file_for(given["pairs"], "PAIRS.csv"), "fmr": fmr, "out": "audit"}
        options |= {} if comparison.attribute else {"group": None}
        return Step("audit the embeddings as they are", "audit", (embeddings,), options)
    if name not in METHODS:
        return None
    if given["fit_on"] is not None:
        embeddings = file_for(given["fit_on"], "FIT-ON.npy")
        options["faces"] = file_for(given["fit_faces"], "FIT-FACES.csv")
    if METHODS[name].more_people:
        options["also"] = file_for(given["also"], "ALSO.npy")
        options["also_faces"] = file_for(given["also_faces"], "ALSO-FACES.csv")
    options |= {"method": name, "fmr": fmr, "budget": budget, "out": f"{name}.safetensors"}
    return Step(purpose, "fit", (embeddings,), options)
