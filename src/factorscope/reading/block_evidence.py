"""Measure, on a sample of rows, each column's response scale and how columns go together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from factorscope.core.linalg import Array
from factorscope.data.items import Column

_MOST_ROWS, _FEWEST_ROWS, _CELLS = 2000, 400, 2_000_000
_NEIGHBOURS = 300  # Columns compared at once, which keeps the work linear in their number.
_WIDEST_RATING = 10  # From 0 to 10.
_FAR_CODES = (-9999, -999, -99, 999, 9999)
_ALPHA = 0.01


@dataclass(frozen=True, eq=False)
class Profile:
    """A column's sampled answers, without what may be missing codes and typing slips."""

    column: Column
    place: int
    values: Array
    is_answered: Array  # Also where the answer was left out of `values`.
    scores: Array  # Standardised, and 0 where there is no answer.
    n: int
    low: float
    high: float
    mean: float
    sd: float
    skew: float
    n_distinct: int
    top_share: float  # Of the answers, those that are the highest.
    modal_share: float
    is_whole: bool

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def ends(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def is_rating(self) -> bool:
        return self.is_whole and self.high - self.low <= _WIDEST_RATING


def sampled_rows(n_rows: int, n_columns: int) -> slice | Array:
    """Pick rows from all over the table, at random lest they follow a rotating design."""
    size = int(np.clip(_CELLS // n_columns, _FEWEST_ROWS, _MOST_ROWS))
    if n_rows <= size:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def profile(column: Column, place: int, values: Array) -> Profile:
    """Describe a column from its sampled values, of which at least one is finite."""
    is_answered = np.isfinite(values)
    distinct, counts = np.unique(values[is_answered], return_counts=True)
    kept = _answers(distinct, counts)
    if not kept.all():
        values = np.where(np.isin(values, distinct[kept]), values, np.nan)
        distinct, counts = distinct[kept], counts[kept]
    n = int(counts.sum())
    with np.errstate(all="ignore"):
        mean = float(distinct @ counts / n)
        sd = float(np.sqrt((distinct - mean) ** 2 @ counts / n)) if len(distinct) > 1 else 0.0
        scores = (values - mean) / sd
    scores[~np.isfinite(scores)] = 0
    return Profile(
        column,
        place,
        values,
        is_answered,
        scores,
        n,
        low=float(distinct[0]),
        high=float(distinct[-1]),
        mean=mean,
        sd=sd,
        skew=float((scores * scores) @ scores / n),
        n_distinct=len(distinct),
        top_share=counts[-1] / n,
        modal_share=counts.max() / n,
        is_whole=not (distinct % 1).any(),
    )


def _answers(distinct: Array, counts: Array) -> Array:
    """Mark the values on the scale: a run of whole numbers, if only a few others lie off it."""
    whole = distinct % 1 == 0
    if whole.all() and len(distinct) > 1 and distinct[-1] - distinct[0] == len(distinct) - 1:
        return whole
    # A few fractions among ratings are imputed answers.
    if counts[whole].sum() >= 0.85 * counts.sum() and whole.sum() <= _WIDEST_RATING + 5:
        numbers = distinct[whole]
        runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 2) + 1)
        run = max(runs, key=lambda run: (abs(run[0]) <= 5, len(run), -abs(run[0])))
        if run[-1] == 9 and 8 not in run and len(run) > 2:
            run = run[:-1]
        if abs(run[0]) <= 5 and len(numbers) - len(run) <= min(len(run), 4):
            return np.isin(distinct, run)
    is_code = np.isin(distinct, _FAR_CODES)
    return ~is_code | is_code.all()


def links(profiles: Sequence[Profile]) -> Array:
    """Return each column's largest absolute correlation with another, or 0 if it may be chance.

    The test is two-sided on r √n, with Bonferroni's correction for the number of other columns.
    """
    strengths = []
    for part in np.array_split(np.arange(len(profiles)), -(-len(profiles) // _NEIGHBOURS)):
        r, pairs = _correlations([profiles[j] for j in part])
        beyond_chance = r * np.sqrt(pairs) > -ndtri(_ALPHA / 2 / max(len(part) - 1, 1))
        strengths.append(np.where(beyond_chance, r, 0).max(axis=1))
    return np.concatenate(strengths)


def correlate_at_all(profiles: Sequence[Profile]) -> bool:
    """Test many small correlations together: without any, the sum of n r² is about chi-square."""
    r, pairs = _correlations(profiles[:_NEIGHBOURS])
    upper = np.triu_indices(len(r), 1)
    return bool(chdtrc(len(upper[0]), (pairs * r**2)[upper].sum()) < _ALPHA)


def _correlations(profiles: Sequence[Profile]) -> tuple[Array, Array]:
    """Return absolute pairwise correlations, with 0 on the diagonal, and the rows behind each."""
    scores = np.array([p.scores for p in profiles])
    answered = np.isfinite([p.values for p in profiles]).astype(float)
    pairs = np.maximum(answered @ answered.T, 1)
    r = np.minimum(np.abs(scores @ scores.T) / pairs, 1)
    np.fill_diagonal(r, 0)
    return r, pairs


def link_to(p: Profile, others: Sequence[Profile]) -> float:
    """Return a column's largest correlation with the others near it, or 0 if it may be chance."""
    nearest = sorted(others, key=lambda other: abs(other.place - p.place))[:100]
    return float(links([p, *(other for other in nearest if other is not p)])[0])


def is_permutation(profiles: Sequence[Profile]) -> bool:
    """Say whether each row gives the columns different places, as a display order does."""
    if len(profiles) < 3 or not all(p.is_whole and p.low >= 0 for p in profiles):
        return False
    rows = np.sort(np.array([p.values[:200] for p in profiles]).T, axis=1)
    rows = rows[np.isfinite(rows).sum(axis=1) >= 3]
    if len(rows) < 8 or np.nanmax(rows) > 2 * len(profiles):
        return False
    return bool((np.diff(rows, axis=1) == 0).any(axis=1).mean() < 0.05)


def is_one_choice(profiles: Sequence[Profile]) -> bool:
    """Say whether 0/1 columns are the options of one question: ticking one makes others rarer."""
    if not all(p.is_whole and 0 <= p.low <= p.high <= 1 for p in profiles):
        return False
    ticks = np.nansum([p.values for p in profiles], axis=0)
    return bool((ticks == 1).mean() > 0.8 and ticks.var() < 0.6 * sum(p.sd**2 for p in profiles))


def computed_columns(profiles: Sequence[Profile]) -> set[str]:
    """Name the columns that are weighted sums of those before them: totals, means and copies."""
    varying = [p for p in profiles if p.sd > 0]
    if not 3 <= len(varying) <= 2 * _NEIGHBOURS:
        return set()
    answered = np.isfinite([p.values for p in varying])
    enough = len(varying) + 15
    rows = answered.all(axis=0)
    if rows.sum() < enough:
        rows = answered.mean(axis=0) >= 0.5
    if rows.sum() < enough:
        return set()
    scores = np.array([p.scores[rows] for p in varying])
    scores -= scores.mean(axis=1, keepdims=True)
    products = scores @ scores.T
    total = np.maximum(np.diag(products), 1)
    # A row of the Cholesky factor splits a column's variance over the earlier ones and a residual.
    parts = np.linalg.cholesky(products + np.diag(1e-9 * total)) ** 2
    n_ratings = next((j for j, p in enumerate(varying) if not p.is_rating), len(varying))
    n = rows.sum()
    left_by_ratings = parts[:, n_ratings:].sum(axis=1) / total * (n - 1) / (n - 1 - n_ratings)
    left_by_all = np.diag(parts) / total * (n - 1) / (n - 1 - np.arange(len(varying)))
    computed = set()
    for j in np.flatnonzero(np.diag(products) > 1).tolist():
        # Rounding and prorating blur a total of ratings; among measurements it must be exact.
        if j >= n_ratings and left_by_ratings[j] < 0.04:
            computed.add(varying[j].name)
        elif left_by_all[j] < 0.001:
            computed.add(varying[_the_sum(products, j, varying)].name)
    return computed


def _the_sum(products: Array, j: int, profiles: Sequence[Profile]) -> int:
    """Of dependent columns that end with j, find the total: its weight's sign is the odd one."""
    weights = np.linalg.lstsq(products[:j, :j], products[:j, j], rcond=1e-6)[0]
    positive, negative = np.flatnonzero(weights > 0.03), np.flatnonzero(weights < -0.03)
    total = int(positive[0]) if len(positive) == 1 and len(negative) else j
    # Answer words mark a question that was asked, so the total is a column without them.
    unworded = [int(k) for k in (*negative, *positive, j) if not profiles[k].column.words]
    return unworded[-1] if unworded and profiles[total].column.words else total
