"""How subjects' scores and ranks move across resampled fits."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from factorscope.analyses.result import Result
from factorscope.core.linalg import Array
from factorscope.core.ranks import (
    RankInterval,
    doubled_ranks,
    place_counts,
    rank_correlations,
    times_within,
)
from factorscope.data.copies import cached_copy
from factorscope.errors import DataError, FactorscopeWarning, check_share, listing, plural
from factorscope.execution.replicates import map_chunks

if TYPE_CHECKING:
    from factorscope.analyses.stability_fit import StabilitySpec, Study

_KEPT_CELLS = 25_000_000  # Ranks of more fits times subjects than this are recomputed.
_MAX_TABLE = 25_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """Shares of resampled fits, which are not probabilities of a subject's true rank.

    Only each fit's score weights are stored. A factor can be given by id or by name.
    """

    spec: "StabilitySpec"
    study: "Study"
    draws: Array  # (resamples, factors, items + 3): weights, congruence, runner-up, converged.
    _memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def factors(self) -> list[str]:
        return self.study.reference.factors

    @property
    def names(self) -> dict[str, str]:
        """Factor names by id."""
        return dict(getattr(self.spec.reference, "names", ()))

    @property
    def n_boot(self) -> int:
        return len(self.draws)

    @cached_copy
    def followed(self) -> dict[str, bool]:
        """Whether each factor was matched clearly in at least half of the resamples."""
        enough = self._used.sum(axis=0) >= max(2, self.n_boot / 2)
        return dict(zip(self.factors, enough.tolist(), strict=True))

    @cached_copy
    def counts(self) -> pd.DataFrame:
        """Per factor, how many resamples were `used`, `ambiguous` or `failed`."""
        masks = {"used": self._used, "ambiguous": self._ambiguous, "failed": ~self._converged}
        columns = {name: mask.sum(axis=0) for name, mask in masks.items()}
        return pd.DataFrame(columns, pd.Index(self.factors, name="factor"))

    @cached_copy
    def fits(self) -> pd.DataFrame:
        """Per resample and factor: Spearman's `rho` with the reference ranks, and the match."""
        columns = {
            "rho": np.column_stack([self.rho(factor) for factor in self.factors]),
            "congruence": np.where(self._converged, self.draws[..., -3], np.nan),
            "runner_up": np.where(self._converged, self.draws[..., -2], np.nan),
            "converged": self._converged,
            "ambiguous": self._ambiguous,
            "used": self._used,
        }
        keys = {
            "resample": np.arange(1, self.n_boot + 1).repeat(len(self.factors)),
            "factor": self.factors * self.n_boot,
        }
        return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})

    def rho(self, factor: str) -> Array:
        """Return each resample's rank correlation with the reference; NaN where it is left out."""
        return self._profile(self._position(factor))[1]

    def summary(self, factor: str, top: float = 0.1) -> pd.DataFrame:
        """Return one row per subject.

        `score` and `rank` (1 is the highest) are the reference fit's. `mean`, `sd` and the 95%
        interval `rank_lo` to `rank_hi` are over the resamples, as are the shares in which the
        subject is first (`first_freq`) or among the `top` share, rounded up to whole places
        (`top_freq`). Those are NaN for a factor that cannot be followed.
        """
        j, places = self._position(factor), self.top_places(top)
        columns = self._profile(j)[0] | {"top_freq": np.nan}
        if self.followed[self.factors[j]]:
            within = sum(times_within(ranks, places) for ranks in self._ranks(j))
            columns["top_freq"] = within / self._used[:, j].sum()
        table = np.full((len(self.study.subjects), len(columns)), np.nan)
        for i, values in enumerate(columns.values()):
            table[self.study.scorable, i] = values
        return pd.DataFrame(table, self.study.subjects, list(columns), copy=False)

    def top_places(self, top: float) -> int:
        """Return how many places the top share holds."""
        return max(1, ceil(check_share("top", top) * len(self.study.anchors) - 1e-9))

    def rank_frequencies(
        self, factor: str, subjects: Iterable[Hashable] | None = None
    ) -> pd.DataFrame:
        """Return subjects by ranks: the share of resamples in which each takes each rank."""
        n = len(self.study.anchors)
        ids, rows = self._choose(subjects, n)
        shares = self._share(factor, lambda ranks: place_counts(ranks, rows), (len(rows), n))
        return pd.DataFrame(shares, ids, pd.RangeIndex(1, n + 1, name="rank"))

    def ordering(self, factor: str, subjects: Iterable[Hashable] | None = None) -> pd.DataFrame:
        """Return the share of resamples in which each row's subject is above each column's."""
        ids, rows = self._choose(subjects, None)

        def wins(ranks: Array) -> Array:
            own = ranks[:, rows]
            return np.array([(1 + np.sign(own - mine[:, None])).sum(axis=0) for mine in own.T]) / 2

        return pd.DataFrame(self._share(factor, wins, (len(rows), len(rows))), ids, ids)

    def verdict(self, factor: str) -> str:
        """Say how many resamples stand behind a factor's frequencies."""
        factor = self.factors[self._position(factor)]
        used, ambiguous, failed = self.counts.loc[factor]
        tally = f"{used:,} of {plural(self.n_boot, 'resample')} used"
        if used < self.n_boot:
            tally += f", {ambiguous:,} ambiguous, {failed:,} failed"
        lost = "" if self.followed[factor] else " cannot be followed across resamples"
        return f"{self.names.get(factor, factor)}{lost}: {tally}"

    @property
    def cautions(self) -> list[Warning]:
        lost = [factor for factor, followed in self.followed.items() if not followed]
        advice = "It gets no frequencies; try fewer factors."
        return [
            *self.study.reference.cautions,
            *(FactorscopeWarning(f"{self.verdict(f)}. {advice}") for f in lost),
        ]

    @property
    def notes(self) -> list[str]:
        return [*self.study.notes, *super().notes]

    @cached_property
    def _converged(self) -> Array:
        return self.draws[..., -1] == 1

    @cached_property
    def _ambiguous(self) -> Array:
        best, second = self.draws[..., -3], self.draws[..., -2]
        unclear = (best < self.spec.min_congruence) | (best - second < self.spec.margin)
        return self._converged & unclear

    @cached_property
    def _used(self) -> Array:
        return self._converged & ~self._ambiguous

    def _position(self, factor: str) -> int:
        by_name = {name: key for key, name in self.names.items()}
        key = factor if factor in self.factors else by_name.get(factor)
        if key not in self.factors:
            raise DataError(
                f"There is no factor {factor!r}; choose from {listing(self.factors, 12)}."
            )
        return self.factors.index(key)

    def _choose(
        self, subjects: Iterable[Hashable] | None, width: int | None
    ) -> tuple[pd.Index, Array]:
        ids = self.study.subjects[self.study.scorable]
        rows = np.arange(len(ids))
        if subjects is not None:
            asked = list(subjects) if pd.api.types.is_list_like(subjects) else [subjects]
            if unknown := [subject for subject in asked if subject not in ids]:
                raise DataError(f"No scored subject has the id {listing(map(repr, unknown))}.")
            rows = ids.get_indexer_for(asked)
        if not 0 < len(rows) * (width or len(rows)) <= _MAX_TABLE:
            raise DataError(f"Cannot tabulate {len(rows):,} subjects. Name a few with subjects=.")
        return ids[rows], rows

    def _share(self, factor: str, count: Callable[[Array], Array], shape: tuple[int, int]) -> Array:
        j = self._position(factor)
        if not self.followed[self.factors[j]]:
            return np.full(shape, np.nan)
        return sum(map(count, self._ranks(j))) / self._used[:, j].sum()

    def _blocks(self, j: int) -> list[Array]:
        fits = np.flatnonzero(self._used[:, j])
        step = max(8, 2**18 // len(self.study.anchors))
        return [fits[i : i + step] for i in range(0, len(fits), step)]

    def _ranks(self, j: int) -> Iterator[Array]:
        """Yield the used fits' doubled ranks in blocks. Only the latest factor's are kept."""
        held, blocks = self._memo.get("ranks", (None, []))
        if held == j:
            return iter(blocks)
        return map_chunks(partial(self._ranks_of, j), self._blocks(j))

    def _scores_of(self, j: int, fits: Array) -> Array:
        return self.study.scores(self.draws[fits, j, :-3])

    def _ranks_of(self, j: int, fits: Array) -> Array:
        return doubled_ranks(self._scores_of(j, fits))

    def _tally(self, j: int, reference: Array, fits: Array) -> tuple[Array, Array, list[Array]]:
        """Return a block's ranks, its rhos, and each subject's sums."""
        scores = self._scores_of(j, fits)
        ranks = doubled_ranks(scores)
        scores -= self.study.reference_scores[j]  # Small differences keep the SD accurate.
        sums = [scores.sum(axis=0), np.einsum("bi,bi->i", scores, scores), times_within(ranks, 1)]
        return ranks, rank_correlations(ranks, reference), sums

    def _profile(self, j: int) -> tuple[dict[str, Any], Array]:
        """Go through a factor's fits once, for all that does not depend on the top share."""
        if j in self._memo:
            return self._memo[j]
        score, n_used = self.study.reference_scores[j], int(self._used[:, j].sum())
        reference = doubled_ranks(score[None])[0]
        rho, totals = np.full(self.n_boot, np.nan), np.zeros((3, len(score)))
        interval, kept, blocks = RankInterval(n_used, len(score), 0.025), [], self._blocks(j)
        tallies = map_chunks(partial(self._tally, j, reference), blocks)
        for fits, (ranks, rhos, sums) in zip(blocks, tallies, strict=True):
            rho[fits] = rhos
            totals += sums
            interval.add(ranks)
            if n_used * len(score) <= _KEPT_CELLS:
                kept.append(ranks)
        if kept:
            self._memo["ranks"] = (j, kept)
        names = ("score", "mean", "sd", "rank", "rank_lo", "rank_hi", "first_freq")
        columns = dict.fromkeys(names, np.nan) | {"score": score, "rank": reference / 2}
        if self.followed[self.factors[j]]:
            total, squares, first = totals
            columns["mean"], columns["first_freq"] = score + total / n_used, first / n_used
            columns["sd"] = np.sqrt(np.maximum(squares - total**2 / n_used, 0) / (n_used - 1))
            columns["rank_lo"], columns["rank_hi"] = interval.limits()
        self._memo[j] = columns, rho
        return columns, rho

    def _heading(self) -> list[str]:
        return [
            f"Score stability of {plural(len(self.study.anchors), 'subject')}",
            self.study.reference.description,
            f"{plural(self.n_boot, 'resample')} of {self.study.scheme}, seed {self.spec.seed}. "
            "Frequencies are shares of resamples.",
        ]

    def _table(self) -> pd.DataFrame:
        medians = self.fits.groupby("factor")[["rho", "congruence"]].median().add_prefix("median ")
        return self.counts.join(medians).rename(index=self.names)
