"""Findings about photos, and the models that embed them."""

from evenface.core.words import listing, plural
from evenface.findings.wording import Text, finding

# Which of a photo's faces is embedded. The provenance states it too.
SUBJECT_RULE = "the largest face, with faces far from the photo's centre counted as smaller"


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())


# The models.


@finding("unpinned-model", "warning")
def model_is_not_the_published_file(*, file: str, sha256: str, published_sha256: str) -> Text:
    return Text(
        f"{file} is not the published file: its SHA-256 starts {sha256[:12]}, not {published_sha256[:12]}. "
        "It was used, and the results describe that file."
    )


def _fed_to_own_encoder(preprocessing: str, flags: list[str]) -> Text:
    return Text(
        f"The encoder was given its input as {preprocessing}.",
        f"If it was trained on other input, set {listing(flags)}. A mismatch lowers accuracy, and gives no "
        "error message.",
    )


@finding("own-encoder", "info")
def own_onnx_encoder(*, preprocessing: str) -> Text:
    return _fed_to_own_encoder(preprocessing, ["--size", "--channels", "--mean", "--std"])


@finding("own-encoder", "info")
def own_callable_encoder(*, preprocessing: str) -> Text:
    return _fed_to_own_encoder(preprocessing, ["--size", "--channels"])


@finding("scaled-twice", "warning")
def pixels_scaled_twice(*, preprocessing: str) -> Text:
    return Text(
        "The encoder scales the pixels itself, but was given pixels that were already scaled: "
        f"{preprocessing}.",
        "Leave out --mean and --std, unless it was trained with both steps.",
    )


def _what_to_check(flags: list[str], aligned_by_user: bool) -> str:
    checks = []
    if flags:
        checks.append(f"Check that the encoder gets its pixels as it did in training ({listing(flags)}).")
    if aligned_by_user:
        checks.append("Check that the photos are aligned crops, or choose a --detector.")
    checks.append("Check that each person's photos show one person, and that nobody has two names.")
    return " ".join(checks)


@finding("poor-separation", "warning")
def people_hardly_told_apart(
    *, eer: float, people: int, faces: int, flags: list[str], aligned_by_user: bool
) -> Text:
    return Text(
        f"The encoder hardly tells these people apart: its equal error rate is {eer:.0%} on {faces:,} photos "
        f"of {people:,} people. Guessing gives 50%, and a face encoder should give a few percent, or up to "
        "25% on very poor photos.",
        _what_to_check(flags, aligned_by_user),
    )


@finding("weak-separation", "info")
def people_weakly_told_apart(
    *, eer: float, people: int, faces: int, flags: list[str], aligned_by_user: bool
) -> Text:
    return Text(
        f"The encoder's equal error rate is {eer:.0%} on {faces:,} photos of {people:,} people. Very poor "
        "photos can explain that, but on clear ones a face encoder should give a few percent.",
        _what_to_check(flags, aligned_by_user),
    )


# What became of the photos.


@finding("failure-to-acquire", "warning")
def photos_without_embedding(*, by_status: dict[str, int], photos: int) -> Text:
    return Text(
        f"{sum(by_status.values()):,} of {photos:,} photos gave no embedding ({_counted(by_status)}). "
        "Their rows are kept as NaN, so that an audit can count them for each group."
    )


@finding("several-faces", "info")
def photos_of_several_faces(*, photos: int) -> Text:
    return Text(f"Several faces were found in {plural(photos, 'photo')}. The one used was {SUBJECT_RULE}.")


@finding("no-skin-tone", "info")
def faces_without_skin_tone(*, faces: int) -> Text:
    return Text(
        f"No skin tone (ITA) was measured for {plural(faces, 'face')}: the photo is grey or blue, or too "
        "little skin shows."
    )


# Folders of photos.


@finding("other-files", "info")
def files_that_are_not_photos(*, files: int, commonest_suffixes: dict[str, int]) -> Text:
    kinds = {suffix or "without extension": count for suffix, count in commonest_suffixes.items()}
    return Text(
        f"Files without a photo's extension were left out: {plural(files, 'file')} ({_counted(kinds)})."
    )


@finding("nested-photos", "info")
def photos_in_subfolders(*, photos: int) -> Text:
    return Text(
        f"{photos:,} photos are in subfolders of a person's folder, and were taken to be of that person."
    )


@finding("one-person", "warning")
def all_photos_in_one_folder() -> Text:
    return Text("All the photos were taken as one person's, since they share one folder.")


@finding("recurring-person", "warning")
def folder_names_recur(*, names: int) -> Text:
    return Text(
        f"{names:,} folder names recur in several groups and were taken as different people, named "
        "group/person.",
        "If the top folders are people and these are their sessions, use --layout people.",
    )


@finding("no-person", "warning")
def photos_without_person(*, unnamed: int, photos: int) -> Text:
    return Text(
        f"{unnamed:,} of {photos:,} photos name no person, so each is taken to be of a different person.",
        "An audit would count two photos of one such person as impostors: use a folder for each person, "
        "or a table with a `person` column.",
    )


# Tables of paths, and packs.


@finding("missing-photos", "warning")
def listed_photos_missing(*, photos: int) -> Text:
    return Text(
        f"{photos:,} listed photos do not exist, and count as unreadable.", "Fix or remove their rows."
    )


@finding("renamed-columns", "info")
def photo_columns_renamed(*, new_names: dict[str, str]) -> Text:
    return Text(f"The table's columns {', '.join(new_names)} are kept as {', '.join(new_names.values())}.")


@finding("pack-people", "warning")
def pack_names_no_people() -> Text:
    return Text(
        "A .bin pack does not name its people. Two photos have the same `person` only if they are "
        "identical, or the pack pairs them as the same person.",
        "One real person can therefore have several ids. Audit with --pairs pairs.csv, never on all pairs, "
        "and expect intervals that are somewhat too narrow.",
    )
