"""One answer to "how many factors?": the most that the criteria allow and the items support."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.analyses.defaults import default_cor
from factorscope.analyses.preparation import prepare
from factorscope.analyses.sample import Sample
from factorscope.core.abandoning import rounds
from factorscope.core.exploratory.factoring import STARTS_RESAMPLED, Factoring, fit_levels
from factorscope.core.exploratory.retention import marker_loadings
from factorscope.errors import plural
from factorscope.text import decimal

MARKERS, SALIENT = 3, 0.3  # A factor is the largest loading of this many items, of this size.
_LEAST_VARIANCE = MARKERS * SALIENT**2  # What such a factor adds to the others, at the least.
_NEAR = 0.05  # A loading this near to SALIENT could fall on its other side in a new sample.


@dataclass(frozen=True)
class Candidate:
    """The weakest factor of the solution with `k` factors."""

    k: int
    markers: tuple[float, ...]  # The largest loadings of its own items; 0 for want of an item.
    added_variance: float  # The k-th eigenvalue of the common part of the correlations.

    @property
    def holds(self) -> bool:
        return self.markers[-1] >= SALIENT and self.added_variance >= _LEAST_VARIANCE

    @property
    def nearly_holds(self) -> bool:
        return (
            self.markers[-1] >= SALIENT - _NEAR and self.added_variance >= 2 / 3 * _LEAST_VARIANCE
        )

    @property
    def barely_holds(self) -> bool:
        return self.markers[-1] < SALIENT + _NEAR or self.added_variance < 4 / 3 * _LEAST_VARIANCE

    @property
    def flaw(self) -> str:
        """Why this many factors are too many."""
        count = sum(size >= SALIENT for size in self.markers)
        if count >= MARKERS:
            return "two of them would be nearly the same"
        items = f"only {plural(count, 'item')}" if count else "no item"
        return f"one would have {items} of its own loading {decimal(SALIENT)} or more"


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """Steps down from the most factors that the criteria allow to the first number that holds."""

    sample: Sample
    criteria: str  # Their names, for a sentence.
    allowed: int  # The largest of their suggestions.
    next_is_close: bool  # Whether parallel analysis nearly allowed one more.
    limit: int  # The most factors that may be tried.

    def __repr__(self) -> str:
        return f"{self.verdict}. {self.reason}"

    @cached_property
    def tried(self) -> tuple[Candidate, ...]:
        return tuple(step_down(self.sample, min(self.allowed, self.limit)))

    @property
    def is_lower_bound(self) -> bool:
        """Whether the limit, and not the data, ended the search."""
        return self.limit < min(self.allowed, len(self.sample.items) // MARKERS)

    @property
    def n_factors(self) -> int:
        return self.tried[-1].k if self.tried and self.tried[-1].holds else 0

    @property
    def runner_up(self) -> int | None:
        """The other answer, if the call is close."""
        k, above = self.n_factors, self._above
        if self.is_lower_bound:
            return None
        if above.nearly_holds if above else k == self.allowed and self.next_is_close:
            return k + 1
        return k - 1 if k and self.tried[-1].barely_holds else None

    @property
    def verdict(self) -> str:
        """The answer in a few words."""
        if not (self.n_factors or self.is_lower_bound):
            return "No factor structure"
        return (
            f"Keep {'at least ' if self.is_lower_bound else ''}{plural(self.n_factors, 'factor')}"
        )

    @property
    def reason(self) -> str:
        """Why not more, and whether the runner-up is close."""
        k = self.n_factors
        if self.is_lower_bound:
            return f"The criteria allow more than the {self.limit} tried."
        if above := self._above:
            text = f"With {plural(k + 1, 'factor')}, {above.flaw}."
            if not k:
                text = f"No {MARKERS} items load {decimal(SALIENT)} or more on a common factor."
        elif k < self.allowed:
            text = f"There are too few items for {plural(k + 1, 'factor')} of {MARKERS} items each."
        elif k:
            text = f"No further factor is supported by {self.criteria}."
        else:
            text = f"By {self.criteria}, the items have no more in common than random data."
        if self.runner_up is not None:
            text += f" It is a close call with {self.runner_up}."
        return text

    @property
    def _above(self) -> Candidate | None:
        return next((c for c in self.tried if c.k == self.n_factors + 1), None)


def step_down(sample: Sample, start: int) -> Iterator[Candidate]:
    """Yield candidates from `start` factors down, and end with the first that holds."""
    # Pearson correlations of few categories understate loadings, and make factors of difficulty.
    if sample.cor != "polychoric" and default_cor(sample.source) == "polychoric":
        missing = "listwise" if sample.missing == "listwise" else "pairwise"
        sample = prepare(sample.source, "polychoric", missing)
    # Without more rows than items there are no common factors, and components stand in.
    wide = sample.n_obs is not None and sample.n_obs <= len(sample.items)
    top = min(start, len(sample.items) // MARKERS)
    for step in rounds(top):
        k = top + 1 - step
        if wide:
            [fit] = sample.fit([k], Factoring("pca", "oblimin"))
        else:
            [fit] = fit_levels(
                sample.matrix[None], [k], Factoring("minres", "oblimin"), STARTS_RESAMPLED
            )
        loadings, phi = fit.loadings[0], fit.phi[0]
        markers = marker_loadings(loadings, MARKERS)
        weakest = markers[markers[:, -1].argmin()]
        # L Phi L' and Phi L'L have the same non-zero eigenvalues.
        added_variance = np.linalg.eigvals(phi @ loadings.T @ loadings).real.min()
        yield (candidate := Candidate(k, tuple(weakest.tolist()), float(added_variance)))
        if candidate.holds:
            return
