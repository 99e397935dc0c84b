"""What a face says of an attribute, by a classifier that we fit or by the user's own.

Either gives log-probabilities: a row for each face, and a column for each value and then for "other".
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING
from evenface.core.errors import InputError
from evenface.core.estimates import Rate
from evenface.core.process import onnxruntime
from evenface.dataset.crops import SIDE, Crops
from evenface.dataset.proposing.attributes import Attribute
from evenface.dataset.proposing.inputs import EmbeddedFaces, people_in
from evenface.read import headers
from evenface.read.codes import labels_of
from evenface.stats.folds import folds_by_person
from evenface.stats.rates import rate_of_trials

# The folds of the cross-validation. Each value needs as many people, so that every fold has one.
_FOLDS = 5
# A floor on log-probabilities, which keeps their mean over a person's faces finite.
_LOG_FLOOR = np.log(1e-6)
# The classifier was chosen by trial on FairFace and LFW: docs/dataset.md has its accuracy there.
_KERNEL_GAMMA = 1  # of the Gaussian kernel, on vectors of length 1
_KERNEL_FEATURES = 1000  # the most faces that the Nystroem approximation is built on
_INVERSE_PENALTY = 10  # scikit-learn's C
_MOST_ITERATIONS = 1000
# Scores that sum to 1 within this are probabilities. Any others are logits.
_SUM_TOLERANCE = 1e-3
# How many faces are classified at once, which bounds the memory.
_KERNEL_BATCH, _ONNX_BATCH = 8192, 64


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled faces to fit on: each one's vector, the code of its label, and its person."""

    unit: Floats
    codes: Ints
    person: Ints

    def subset(self, kept: Bools) -> "Examples":
        return Examples(self.unit[kept], self.codes[kept], self.person[kept])


def examples_of(labelled: EmbeddedFaces, attribute: Attribute) -> Examples | None:
    """Gives the faces that are labelled with this attribute, or None if their table has no such column."""
    table = labelled.table
    column = table.find(*attribute.columns)
    if column is None:
        return None
    codes = attribute.codes(table.frame[column].to_list())
    # Without ids, each face is taken to be of a different person.
    person = labels_of(people_in(table)).codes if table.find(*headers.PERSON) else np.arange(len(codes))
    examples = Examples(labelled.unit, codes, person).subset(codes != MISSING)
    _check_enough_people(examples, attribute)
    return examples


def _check_enough_people(examples: Examples, attribute: Attribute) -> None:
    """Refuses examples with too few people of some value to cross-validate."""
    for code, value in enumerate(attribute.values):
        people = len(np.unique(examples.person[examples.codes == code]))
        if people < _FOLDS:
            raise InputError(
                f"--fit-on has {people} people whose {attribute.name} is {value!r}, and needs {_FOLDS}",
                f"Add some, or say what it calls them with --alias WORD={value}.",
                code="too-few-examples",
                value=value,
                people=people,
            )
    # An attribute of one value needs people of any other, for the classifier to have two classes.
    if len(np.unique(examples.person[examples.codes != 0])) < _FOLDS:
        raise InputError(f"--fit-on has too few people whose {attribute.name} is anything else")


def fit_classifier(examples: Examples, attribute: Attribute, seed: int) -> Callable[[Floats], Floats]:
    """Fits a kernel logistic regression, and returns the function from vectors to log-probabilities.

    Classes weigh equally, so that the mix of the labelled set does not act as a prior.
    """
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.utils.class_weight import compute_sample_weight

    features = min(len(examples.unit), _KERNEL_FEATURES)
    # Scaling the weights sets the penalty, whose parameter has different names in scikit-learn's versions.
    weight = _INVERSE_PENALTY * compute_sample_weight("balanced", examples.codes)
    model = make_pipeline(
        Nystroem(gamma=_KERNEL_GAMMA, n_components=features, random_state=seed % 2**32),
        LogisticRegression(max_iter=_MOST_ITERATIONS),
    ).fit(examples.unit, examples.codes, logisticregression__sample_weight=weight)

    def predict(unit: Floats) -> Floats:
        logs = np.full((len(unit), len(attribute.values) + 1), _LOG_FLOOR)
        for start in range(0, len(unit), _KERNEL_BATCH):
            rows = slice(start, start + _KERNEL_BATCH)
            logs[rows, model.classes_] = np.maximum(model.predict_log_proba(unit[rows]), _LOG_FLOOR)
        return logs

    return predict


def cross_validated_errors(examples: Examples, attribute: Attribute, seed: int) -> dict[str, Rate]:
    """Measures how often faces of each value are misclassified, by a fit that saw none of their person's."""
    fold = folds_by_person(examples.person, examples.codes, _FOLDS, seed)
    guesses = np.empty_like(examples.codes)
    for number in range(_FOLDS):
        held_out = fold == number
        predict = fit_classifier(examples.subset(~held_out), attribute, seed)
        guesses[held_out] = predict(examples.unit[held_out]).argmax(axis=1)
    wrong = guesses != examples.codes
    return {
        value: rate_of_trials(wrong, examples.person, examples.codes == code)
        for code, value in enumerate(attribute.values)
    }


def run_onnx(path: Path, attribute: Attribute, unit: Floats, crops: Crops | None) -> Floats:
    """Runs the user's classifier on every face, and returns log-probabilities.

    The model takes embeddings (N, d), or RGB crops from 0 to 1 (N, 3, H, W). It gives a logit or a
    probability for each value, in their order, and optionally one more for "other".
    """
    if not path.is_file():
        raise InputError("there is no such file", "Name an ONNX classifier.", file=path)
    outputs = []
    try:
        session = onnxruntime().InferenceSession(path.read_bytes(), providers=["CPUExecutionProvider"])
        (model_input,) = session.get_inputs()
        batch_size = 1 if model_input.shape[0] == 1 else _ONNX_BATCH
        for start in range(0, len(unit), batch_size):
            rows = range(start, min(start + batch_size, len(unit)))
            batch = _batch_for(model_input.shape, rows, unit, crops)
            # The scores are the first output that is a matrix. A model may give labels besides.
            matrices = [each for each in session.run(None, {model_input.name: batch}) if np.ndim(each) == 2]
            outputs.append(matrices[0] if matrices else np.empty((len(rows), 0)))
    except InputError:
        raise
    except Exception as error:  # onnxruntime's errors have no narrower common class
        problem = f"this classifier could not be run: {error}"
        remedy = "It needs one float32 input: embeddings (N, d), or RGB faces in 0–1 (N, 3, H, W)."
        raise InputError(problem, remedy, file=path, code="classifier-failed") from error
    return _log_probabilities(np.concatenate(outputs).astype(np.float64), attribute, path)


def _batch_for(shape: list[Any], rows: range, unit: Floats, crops: Crops | None) -> Floats:
    """Gives these faces as a model with this input shape takes them: as embeddings, or as crops."""
    if len(shape) != 4:
        return np.array(unit[rows.start : rows.stop], np.float32)
    if crops is None:
        raise InputError("this classifier takes photos", "Give their folder with --photos.", code="no-photos")
    # A model that takes any size has a name, or None, in place of the number.
    height, width = (size if isinstance(size, int) else SIDE for size in shape[2:])
    return np.array([crops.for_classifier(row, height, width) for row in rows], np.float32)


def _log_probabilities(scores: Floats, attribute: Attribute, path: Path) -> Floats:
    """Turns a model's logits or probabilities into log-probabilities, with a column for "other"."""
    values = len(attribute.values)
    if scores.shape[1] not in (values, values + 1) or not np.isfinite(scores).all():
        raise InputError(
            f"this classifier must give {values} finite scores for each face, and gives {scores.shape[1]}",
            f"Their order is {', '.join(attribute.values)}, and optionally one more for any other value.",
            file=path,
            code="classifier-outputs",
        )
    if (scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=_SUM_TOLERANCE):
        scores = np.log(np.maximum(scores, np.exp(_LOG_FLOOR)))
    logs = np.full((len(scores), values + 1), _LOG_FLOOR)
    logs[:, : scores.shape[1]] = np.maximum(log_softmax(scores, axis=1), _LOG_FLOOR)
    return logs
