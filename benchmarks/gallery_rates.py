"""Search and verification on LFW's SFace embeddings.

python benchmarks/gallery_rates.py DATA
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import evenface


def main(data: Path) -> None:
    vectors, faces = np.load(data / "lfw/sface.npy").astype(float), pl.read_csv(data / "lfw/faces.csv")
    audit = evenface.audit(vectors, faces=faces, group="gender", fmr=1e-4, identification=True)
    system = audit.systems[0]
    threshold = system.operating_points[0].threshold
    print(f"Threshold for FMR 1e-4: {threshold:.3f}")
    print("| People | Threshold for FPIR 1% | FPIR, women | FPIR, men | FNIR | Rank-1 |")
    for gallery in system.identification.galleries:
        point = gallery.operating_points[1]
        rates = (*(group.fpir for group in point.groups.values()), point.overall.fnir, gallery.rank1.accuracy)
        cells = (f"{rate.value:.1%} ({rate.low:.1%}–{rate.high:.1%})" for rate in rates)
        print(f"| {gallery.size:,} | {point.threshold:.3f} |", " | ".join(cells), "|")

    # Why a person's score is the mean over their faces: people with five photos enrol four.
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = faces.with_row_index().group_by("person", maintain_order=True).agg("index")["index"]
    five = np.array([each[:5].to_list() for each in rows if len(each) >= 5])
    strangers = unit[[each[0] for each in rows if len(each) < 5]]
    genuine = np.einsum("pfd,pd->pf", unit[five[:, :4]], unit[five[:, 4]])
    impostor = np.einsum("pfd,sd->psf", unit[five[:, :4]], strangers)
    for name, pool in (
        ("one face", lambda s: s[..., 0]),
        ("best", lambda s: s.max(-1)),
        ("mean", lambda s: s.mean(-1)),
    ):
        wrong, missed = pool(impostor) >= threshold, pool(genuine) < threshold
        print(
            f"{name}: {wrong.sum()} false matches in {wrong.size:,}; {missed.sum()} of {missed.size} rejected"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
