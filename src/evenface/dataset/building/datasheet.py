"""A test set's datasheet: the BFW paper's Tables II and III, Figs. 5 and 6, and who made each label."""

from collections.abc import Mapping

from evenface.core import words
from evenface.dataset.results import QUESTIONS, Agreement, Dataset, SubgroupCounts
from evenface.render.charts import box_chart
from evenface.render.document import Callout, Cell, Document, Figure, Record, Rows, Section, Table, table_of
from evenface.render.sections import findings_table, report
from evenface.render.styles import group_styles

_CAUTION = (
    "These categories are coarse, and many people fit none of them. A guessed label is for choosing test "
    "data, never for deciding anything about a person."
)
_LISTED = "left-out.csv names each one, and any reviewers who rejected it."


def datasheet(dataset: Dataset, mean_faces: Mapping[str, bytes]) -> Document:
    """Lays the datasheet out. `mean_faces` has a JPEG for each subgroup, or is empty."""
    count = words.count
    sources = [[each.label.capitalize(), each.source, count(each.faces)] for each in dataset.label_sources]
    left_out = [[words.sentence(reason), count(faces)] for reason, faces in dataset.left_out.items()]
    return report(
        "Datasheet of a balanced test set",
        f"{dataset.faces:,} faces of {dataset.people:,} people, by {words.listing(dataset.attributes)}",
        [
            Section("What it holds", [Callout([_CAUTION]), _overview(dataset), _counts(dataset)]),
            Section("How it looks", [_mean_faces(mean_faces), _skin_tones(dataset)]),
            Section(
                "Who or what made each label",
                [
                    Table("Labels", ["Label", "Made by", "Faces"], sources, text_columns=2),
                    _agreement(dataset.agreement),
                    Table("Faces of the input that were left out", ["Why", "Faces"], left_out, _LISTED),
                    findings_table(dataset.findings),
                ],
            ),
        ],
        dataset.provenance,
    )


def _overview(dataset: Dataset) -> Table:
    """Sets the size of the set beside that of BFW."""
    numbers = (dataset.faces, dataset.people, len(dataset.subgroups), dataset.faces_per_person, dataset.folds)
    return Table(
        "Size (Table II in Robinson et al., 2023)",
        ["Set", "Faces", "People", "Subgroups", "Faces per person", "Folds"],
        [["This set", *map(words.count, numbers)], ["BFW, for comparison", "20,000", "800", "8", "25", "5"]],
    )


def _counts(dataset: Dataset) -> Table:
    """Tabulates the people, faces and pairs of each subgroup, and of all."""
    rows = [_counts_row(name, [counts]) for name, counts in dataset.subgroups.items()]
    rows.append(_counts_row("All", list(dataset.subgroups.values())))
    note = (
        "A genuine pair is two faces of one person. An impostor pair is two people, either within one "
        "subgroup or across two. A pair across subgroups is counted under the subgroup of its first face. "
        "Both people of a pair are always in the same fold."
    )
    return table_of("Counts by subgroup (Table III in Robinson et al., 2023)", rows, note)


def _counts_row(name: str, parts: list[SubgroupCounts]) -> Record:
    """Adds up the counts of one subgroup, or of several."""
    by_fold = [sum(fold) for fold in zip(*(part.people_by_fold for part in parts), strict=True)]
    return {
        "Subgroup": name,
        "Eligible people": words.count(sum(part.eligible_people for part in parts)),
        "People": words.count(sum(part.people for part in parts)),
        "Faces": words.count(sum(part.faces for part in parts)),
        "Genuine pairs": words.count(sum(part.genuine_pairs for part in parts)),
        "Impostors within": words.count(sum(part.impostor_pairs_within for part in parts)),
        "Impostors across": words.count(sum(part.impostor_pairs_across for part in parts)),
        "People per fold": " to ".join(map(words.count, sorted({min(by_fold), max(by_fold)}))),
    }


def _mean_faces(mean_faces: Mapping[str, bytes]) -> Table:
    """Shows each subgroup's mean face."""
    rows: Rows = [[name, Cell("", photos=(photo,))] for name, photo in mean_faces.items()]
    return Table(
        "Each subgroup's mean face (Fig. 5 in Robinson et al., 2023)",
        ["Subgroup", "Mean face"],
        rows,
        text_columns=2,
    )


def _skin_tones(dataset: Dataset) -> Figure | str:
    """Draws a box plot of each subgroup's skin tones, or says that none were measured."""
    styles = group_styles(dataset.subgroups)
    boxes = [(name, counts.ita, styles[name]) for name, counts in dataset.subgroups.items() if counts.ita]
    if not boxes:
        return "Skin tones were not measured: `evenface embed` adds them to a faces table."

    def degrees(angle: float) -> str:
        return f"{angle:.0f}°"

    rows = [[name, *map(degrees, five)] for name, five, _ in boxes]
    return Figure(
        "Skin tones.",
        "Skin tone is measured as the individual typology angle (ITA) of each face, and lower is darker. "
        "Lighting changes it a great deal.",
        [box_chart("Skin tone by subgroup", boxes, "ITA, degrees", degrees)],
        Table("ITA", ["Subgroup", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest"], rows),
    )


def _agreement(agreement: tuple[Agreement, ...]) -> Table:
    """Tabulates how each two reviewers agreed on each question."""
    rows = [
        [
            QUESTIONS[each.question],
            f"{each.first} and {each.second}",
            f"{each.agreed:,} of {each.items:,}",
            "undefined" if each.kappa is None else f"{each.kappa:.2f}",
        ]
        for each in agreement
    ]
    note = (
        "Cohen's kappa is 1 if two reviewers always agree, and 0 if they agree only as often as chance "
        "would give. It is undefined if all their answers were the same."
    )
    headers = ["Question", "Reviewers", "Agreed", "Kappa"]
    return Table("Agreement between reviewers", headers, rows, note, text_columns=2)
