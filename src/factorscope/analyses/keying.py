"""Which items are likely to be reverse-keyed."""

import numpy as np

from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.linalg import Array, to_correlation

_SALIENT = 0.3
_RELATED = 0.3  # Components whose keyed sums correlate this much may be parts of one scale.


def likely_reversed(sample: Sample) -> Array:
    """Mark items that load against the majority, if reversing them helps their scale.

    The scales are unknown, and one scale's positive and negative wording can form separate
    components, in which the odd item out is keyed the right way. So related components vote
    on the direction too, by their correlation, and a hint must raise standardised alpha for
    every scale that its component could be a part of. A component whose items all point one
    way gets no hint: it may be a scale of its own.
    """
    matrix = sample.matrix
    members, direction = _components(sample)
    keyed = members * direction
    between = to_correlation(keyed @ matrix @ keyed.T + 1e-9 * np.eye(len(keyed)))
    related = np.abs(between) >= _RELATED
    # Earlier items weigh a little more, which settles a tie.
    votes = keyed @ (1 + 1e-3 * 0.5 ** np.arange(len(matrix)))
    majority = np.sign((between * related) @ votes)
    is_mixed = (keyed > 0).any(axis=1) & (keyed < 0).any(axis=1)
    against = (keyed * majority[:, None] < 0)[is_mixed].any(axis=0)
    while True:
        hinted = np.flatnonzero((members & against).any(axis=1))
        gains = [_least_gain(matrix, against, members[c], members[related[c]]) for c in hinted]
        if min(gains, default=1) > 0:
            return against
        # Withdrawing one hint changes what the others gain, so the worst goes first.
        against = against & ~members[hinted[np.argmin(gains)]]


def _least_gain(matrix: Array, against: Array, own: Array, related: Array) -> float:
    """Return the least that a component's hint adds to the sum of a scale's correlations.

    Standardised alpha rises with that sum. The scale may be the component alone, with one
    related component or with all of them, and the other hints may be followed or not.
    """
    scales = own | np.vstack([related, related.any(axis=0)])

    def total(is_reversed: Array) -> Array:
        keys = scales * np.where(is_reversed, -1.0, 1.0)
        return np.vecdot(keys @ matrix, keys)

    followed = total(against)
    given_the_others = followed - total(against & ~own)
    given_none = followed - total(np.zeros_like(against))
    return float(min(given_the_others.min(), given_none.min()))


def _components(sample: Sample) -> tuple[Array, Array]:
    """Return a (components, items) mask of main components, and each salient loading's sign."""
    p = len(sample.items)
    # Components above the edge of the spectrum that pure noise would have.
    edge = (1 + np.sqrt(p / (sample.effective_n or 1000))) ** 2
    k = int(np.clip((np.linalg.eigvalsh(sample.matrix) > edge).sum(), 1, 20))
    loadings = sample.fit([k], Factoring())[0].loadings[0]
    home = np.abs(loadings).argmax(axis=1)
    main = loadings[np.arange(p), home]
    return home == np.unique(home)[:, None], np.sign(main) * (np.abs(main) >= _SALIENT)
