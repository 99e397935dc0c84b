"""Findings about a gallery and its thresholds."""

from evenface.core.terms import terms_for
from evenface.core.words import exact_percent, plural
from evenface.findings.wording import Text, finding

# Errors give the same advice.
SET_A_THRESHOLD = "Set one with `evenface enroll GALLERY --audit audit.json`."


# Enrolling.


@finding("not-enrolled", "warning")
def inputs_not_enrolled(*, inputs: int) -> Text:
    return Text(f"{plural(inputs, 'input')} gave no face, and could not be enrolled.", "--json lists them.")


@finding("no-threshold", "warning")
def gallery_without_threshold() -> Text:
    return Text("The gallery has no threshold for verify yet.", SET_A_THRESHOLD)


@finding("embeddings-unchanged", "warning")
def gallery_stores_unchanged_embeddings(*, method: str, labelled: bool) -> Text:
    labels = ", and each face's group" if labelled else ""
    return Text(
        f"{method} adjusts scores and hides nothing: the gallery stores the encoder's own embeddings{labels}."
    )


# A policy's number of photos. The result says who has another.


@finding("too-few-photos", "warning")
def people_not_fully_enrolled(*, people: int, enrolled: int) -> Text:
    return Text(
        f"The threshold was set for people who each enrol {plural(enrolled, 'separate photo')}, so "
        f"{plural(people, 'person', 'people')} with fewer cannot be matched.",
        "Enrol more photos of them: copies of a photo count only once. `evenface enroll GALLERY` lists "
        "these people.",
    )


@finding("copies-not-counted", "warning")
def enrolled_copies_not_counted(*, faces: int) -> Text:
    return Text(
        f"Copies of one photo count once, which leaves out {plural(faces, 'face')}.",
        "Enrol photos that were taken separately.",
    )


# Pipelines that could not be compared.


@finding("encoder-unchecked", "warning")
def offered_faces_name_no_encoder(*, gallery_encoder: str) -> Text:
    return Text(
        f"The gallery's encoder is {gallery_encoder}, but these embeddings do not say which encoder made "
        "them, so only their number of dimensions was checked.",
        "Name it with --encoder.",
    )


@finding("encoder-unchecked", "warning")
def gallery_names_no_encoder(*, offered_encoder: str) -> Text:
    return Text(
        "The gallery was made from embeddings that did not say which encoder made them. Unless it was "
        f"{offered_encoder}, these scores mean nothing."
    )


@finding("detector-unchecked", "warning")
def embeddings_name_no_detector(*, detector: str) -> Text:
    return Text(
        f"The enrolled embeddings do not say which face detector made them. Unless it was {detector}, the "
        "threshold can let in far more impostors.",
        "To have it checked, enrol the photos, or the folder that `evenface embed` wrote.",
    )


@finding("mapping-unchecked", "warning")
def offered_faces_carry_no_mark(*, mapped_by: str) -> Text:
    return Text(
        f"The gallery's embeddings were mapped by {mapped_by}, and these do not say that they were. Unless "
        "they were, the threshold does not hold for them.",
        "Give the .npy file that `evenface apply` wrote.",
    )


# Where the threshold came from. A gallery stores these, and repeats them with every decision.


@finding("threshold-unaudited", "warning")
def threshold_typed_in() -> Text:
    return Text("The threshold was typed in, not taken from an audit, so its error rates are not known.")


@finding("threshold-simulated", "warning")
def threshold_from_simulated_data() -> Text:
    return Text("The threshold comes from an audit of simulated data.")


@finding("threshold-fitted-people", "warning")
def threshold_from_fitted_people() -> Text:
    return Text(
        "The threshold was set on people whom the mitigation was fitted on, so it may accept the wrong "
        "person more often among other people."
    )


@finding("threshold-from-scores", "warning")
def threshold_from_a_score_table() -> Text:
    return Text(
        "The threshold comes from a table of scores. It holds only if those scores were cosine "
        "similarities from this encoder."
    )


@finding("threshold-from-log", "warning")
def threshold_from_logged_tries(*, tries: int) -> Text:
    return Text(
        f"The gallery allows {tries} tries, as in the log's longest transaction. If the impostors in the "
        "log made fewer, one who uses every try will be accepted more often than the audit showed."
    )


@finding("threshold-unsupported", "warning")
def threshold_from_too_little_data(*, target_fmr: float, transactions: bool = False) -> Text:
    target = f"{terms_for(transactions).fmr} {exact_percent(target_fmr)}"
    return Text(f"The audit had too little data to set a reliable threshold for {target}.")


# A search's threshold that the gallery measured on itself.


@finding("threshold-from-gallery", "info")
def threshold_measured_on_gallery(*, searches: int, fpir_high: float) -> Text:
    return Text(
        f"The gallery measured this threshold by searching for {searches:,} of its own people, each as if "
        f"they were not enrolled. With 95% confidence, at most {fpir_high:.2%} of strangers are taken for "
        "someone enrolled, if the strangers and their photos are like those in the gallery."
    )


@finding("audit-too-lenient", "warning")
def audited_threshold_too_low(*, threshold: float, target_fpir: float) -> Text:
    return Text(
        f"The audit's threshold, {threshold:.6g}, was not used. With it, more of the enrolled people are "
        f"taken for someone else than the target of {exact_percent(target_fpir)} (FPIR) allows.",
        "Audit on people and photos like those enrolled.",
    )


@finding("enrolled-twice", "warning")
def person_enrolled_twice(*, score: float) -> Text:
    return Text(
        "The threshold is so high that enrolled people may be missed. Someone may be enrolled under two "
        f"ids, because faces with different ids score {score:.4f} against each other.",
        "Run identify on the enrolled faces to see who matches twice, and forget one of their ids.",
    )


# Encryption.


@finding("key-made", "info")
def key_made() -> Text:
    return Text(
        "A new key was made, and nothing else opens the gallery.",
        "Back it up, and keep it apart from the gallery.",
    )


@finding("key-open-to-others", "warning")
def key_open_to_others() -> Text:
    return Text(
        "The key's file can be read or changed by users other than its owner.", "Run `chmod 600` on it."
    )


@finding("earlier-copies-unchanged", "info")
def earlier_copies_unchanged(*, plain: bool) -> Text:
    state = "are still unencrypted" if plain else "still open with the old key"
    return Text(f"Backups of the gallery, and any of its old data left on the disk, {state}.")


# Forgetting people, where the gallery's mitigation holds faces.

_REPLACE_MITIGATION = (
    "Fit a mitigation without these people, audit it, and enrol everyone else in a new gallery. Then "
    "delete the old gallery and every copy of the old mitigation."
)


@finding("face-in-mitigation", "warning")
def face_in_mitigation(*, method: str) -> Text:
    return Text(
        f"The gallery's {method} mitigation was fitted on someone who is to be forgotten, or holds a face "
        "like theirs. Your own copy of the mitigation's file is unchanged.",
        _REPLACE_MITIGATION,
    )


@finding("mitigation-not-checked", "warning")
def mitigation_not_checked(*, method: str) -> Text:
    return Text(
        f"The gallery keeps no copy of its {method} mitigation, so it was not checked for these people's "
        "faces. `forget --mitigation FILE` would have checked it.",
        f"Unless you know that it was not fitted on them, replace it. {_REPLACE_MITIGATION}",
    )


@finding("mitigation-copy-deleted", "warning")
def mitigation_copy_deleted(*, method: str) -> Text:
    return Text(
        f"The gallery's copy of its {method} mitigation was deleted.",
        "Until it is replaced, give your own file with --mitigation in every call.",
    )


@finding("not-found-in-cohort", "warning")
def not_found_in_cohort() -> Text:
    return Text(
        "The gallery's cohort mitigation holds real faces. It was not fitted on these ids, and holds none "
        "of their enrolled faces. But this check could miss another photo of the same people, under "
        "another id.",
        "If it was fitted on one of these people under another id, forget that id too.",
    )


@finding("detector-not-audited", "warning")
def audit_names_no_detector(*, gallery_detector: str) -> Text:
    return Text(
        f"The gallery's face detector is {gallery_detector}, and the audit does not record its own. If that "
        "was another, the threshold can let in far more impostors.",
        "To have it checked, audit the embeddings.npy in the folder that `evenface embed` wrote.",
    )
