"""Checks that a gallery's own people do not pass for each other far more often than its audit allows.

Records of a pipeline can be lost or wrong, and the vectors themselves cannot.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.gallery.mitigation import read_copy
from evenface.gallery.store import Store
from evenface.gallery.templates import Templates
from evenface.mitigate.mitigation import Mitigation
from evenface.stats.intervals import ONE_SIDED, binomial_upper

_MOST_PEOPLE = 400  # in a sample, so that the cost does not grow with the gallery
_FEWEST_PEOPLE = 10  # fewer may be one family, or one person trying out several ids
_SEED = 0  # the same call always gets the same answer
# People of a group that the audit did not tell apart are more alike than its strangers were. So its overall
# limit is raised by this many normal deviations: 0.01% becomes 2.4%, 0.1% becomes 9%, and 1% becomes 28%.
_ALLOWANCE = 1.75


def check_audited_rate(store: Store, given: Mitigation | None, added: Sequence[str] = ()) -> None:
    """Refuses a gallery whose people are shown to be accepted as each other far above the audited FMR.

    The people just `added` are also checked alone, since a large, sound gallery would hide them. Each makes
    one try, which is accepted no more often than a policy's several.
    """
    settings = store.settings()
    thresholds, mitigation = settings.thresholds, given or read_copy(store)
    if thresholds is None or thresholds.fmr_high is None or (settings.pipeline.mitigation and not mitigation):
        return
    allowed = max(special.ndtr(special.ndtri(thresholds.fmr_high) + _ALLOWANCE), thresholds.group_fmr_high)
    rng, new = np.random.default_rng(_SEED), list(dict.fromkeys(added))
    some_new = [new[row] for row in rng.permutation(len(new))[:_MOST_PEOPLE]]
    for sample in (some_new, store.some_people(_MOST_PEOPLE, rng)):
        templates = store.templates_of(sample)
        if (people := len(templates.people)) < _FEWEST_PEOPLE:
            continue
        accepted = _scores(store, templates, mitigation) >= thresholds.verification
        matches = accepted.sum(axis=1) - accepted.diagonal()
        if _lowest_share(matches) > allowed:
            share = float(matches.mean() / (people - 1))
            raise InputError(
                f"among {people:,} of the gallery's people, {share:.1%} of claims to be someone else would "
                f"be accepted, but the audit measured at most {thresholds.fmr_high:.3%} overall. These faces "
                "had another detector, encoder or mitigation than the audit's, or are unlike its faces",
                "Nothing was changed. Make the embeddings as the audit's were made, or audit faces like "
                "these. Check too that each person has only one id.",
                code="accepts-strangers",
                people=people,
                fmr=share,
                audited_fmr_high=thresholds.fmr_high,
            )


def _lowest_share(matches: Floats) -> float:
    """Gives the 95% lower limit of the share of strangers accepted, from how many each person matches.

    One match each is forgiven, as it may be their own second id. Pairs that share a person are not
    independent, so there are only as many trials as there can be pairs that share nobody.
    """
    share, trials = np.maximum(matches - 1, 0).mean() / (len(matches) - 1), len(matches) // 2
    return float(1 - binomial_upper(np.asarray((1 - share) * trials), np.asarray(trials), ONE_SIDED))


def _scores(store: Store, templates: Templates, mitigation: Mitigation | None) -> Floats:
    """Scores one face of each person, by row, against each person's template."""
    if mitigation is None or not mitigation.adjusts_scores:
        return templates.one_face @ templates.vectors.T
    # Without a policy `verify` takes the mean of adjusted scores, for which one face's stands in.
    thresholds, people = store.settings().thresholds, len(templates.people)
    enrolled = templates.vectors if thresholds and thresholds.policy else templates.one_face
    groups = [store.groups(who)[0] for who in templates.people] * 2 if mitigation.needs_groups else None
    pairs = np.argwhere(np.ones((people, people))) + np.array([0, people])
    scores = mitigation.scores(np.concatenate([templates.one_face, enrolled]), pairs, groups)
    return scores.reshape(people, people)
