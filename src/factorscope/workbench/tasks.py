"""The computations behind the panels. Each takes the cache, then hashable settings."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import Observed, as_cfa, as_measurement, fit_cfa, observe
from factorscope.analyses.defaults import default_cor
from factorscope.analyses.edge_intervals import edge_replicates
from factorscope.analyses.efa import Efa, fit_efa
from factorscope.analyses.hierarchy import MAX_LEVELS, Hierarchy, fit_hierarchy
from factorscope.analyses.item_check import ItemCheck, check_items
from factorscope.analyses.model_comparison import Comparison, compare_fits
from factorscope.analyses.null_eigenvalues import null_replicates
from factorscope.analyses.pefa import Pefa, growing_sweep
from factorscope.analyses.preparation import prepare
from factorscope.analyses.recommendation import Recommendation
from factorscope.analyses.replication import Comparability, Groups, split_replicates, two_groups
from factorscope.analyses.retention import (
    CD_DESIGN,
    PARALLEL,
    Retention,
    recommend,
    starting_criteria,
    without_simulation,
)
from factorscope.analyses.retention_profile import ComparisonProfile, growing_profile
from factorscope.analyses.sample import Sample
from factorscope.analyses.stability import Stability
from factorscope.analyses.stability_fit import Study, level_reference
from factorscope.analyses.vbfa import Vbfa, fit_vbfa
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.exploratory.hierarchy import level_columns
from factorscope.core.exploratory.matching import assign, congruence
from factorscope.core.linalg import Array
from factorscope.data.dataset import Dataset
from factorscope.data.source import Source, only_items
from factorscope.errors import DataError
from factorscope.execution.replicates import Replicates
from factorscope.workbench.runtime.cache import Cache
from factorscope.workbench.settings import Codes


class Basis(NamedTuple):
    """Everything that decides the correlation matrix."""

    source: Source
    cor: str
    missing: str


def group_counts(cache: Cache, data: Dataset) -> dict[str, int]:
    return {name: n for name, n in data.extra.nunique().items() if isinstance(name, str)}


def sample(cache: Cache, basis: Basis) -> Sample:
    return prepare(*basis)


def hierarchy(cache: Cache, basis: Basis, model: Factoring, k: int) -> Hierarchy:
    return fit_hierarchy(cache(sample, basis), k, model)


def _splits(cache: Cache, basis: Basis, model: Factoring, k: int, seed: int) -> Replicates:
    return split_replicates(cache(hierarchy, basis, model, k), seed, None)


def replication(
    cache: Cache, basis: Basis, model: Factoring, k: int, n_splits: int, seed: int, by: str | None
) -> Iterator[tuple[float, Comparability]]:
    fitted: Hierarchy = cache(hierarchy, basis, model, k)
    groups: Groups | None = None
    if by is None:
        # Levels are fitted independently, so a deeper run already holds this one.
        runs = {d: cache.peek((_splits, basis, model, d, seed)) for d in range(k, MAX_LEVELS + 1)}
        done = (depth for depth, run in runs.items() if run and len(run) >= n_splits)
        replicates = cache(_splits, basis, model, next(done, k), seed)
    else:
        groups, n_splits = two_groups(fitted, by), 1
        replicates = split_replicates(fitted, seed, groups)
    for draws in replicates.stream(n_splits):
        result = Comparability(fitted, draws[..., : len(fitted.factors)], seed, groups)
        if len(draws) == n_splits:
            result.floor_support()  # Its resampling belongs in the worker, not in the redraw.
        yield len(draws) / n_splits, result


def intervals(
    cache: Cache, basis: Basis, model: Factoring, k: int, n_boot: int, seed: int
) -> Iterator[tuple[float, Array]]:
    yield from _shares(cache(_resamples, basis, model, k, seed), n_boot)


def _resamples(cache: Cache, basis: Basis, model: Factoring, k: int, seed: int) -> Replicates:
    return edge_replicates(cache(hierarchy, basis, model, k), seed)


def efa(cache: Cache, basis: Basis, model: Factoring, k: int) -> Efa:
    return fit_efa(cache(sample, basis), k, model)


def item_check(cache: Cache, basis: Basis) -> ItemCheck:
    return check_items(basis.source, cor=basis.cor, missing=basis.missing)


def cheap_criteria(
    cache: Cache, basis: Basis, k: int, criteria: tuple[str, ...], seed: int
) -> Retention:
    return without_simulation(cache(sample, basis), k, criteria, seed)


def starters(cache: Cache, basis: Basis, criteria: tuple[str, ...]) -> Retention:
    return starting_criteria(cache(sample, basis), criteria)


def recommendation(
    cache: Cache, basis: Basis, criteria: tuple[str, ...], n_iter: int, seed: int, k: int | None
) -> Iterator[tuple[float, Recommendation | None]]:
    start, draws = cache(starters, basis, criteria), None
    if set(PARALLEL) & set(start.criteria):
        for share, draws in nulls(cache, basis, "pa_fa" in start.criteria, n_iter, seed):  # noqa: B007
            yield 0.9 * share, None
    found = recommend(start, draws, k)
    found.tried  # noqa: B018  The solutions belong in the worker.
    yield 1, found


def automatic_cor(cache: Cache, source: Source, missing: str) -> str:
    return default_cor(source, missing)


def nulls(
    cache: Cache, basis: Basis, common: bool, n_iter: int, seed: int
) -> Iterator[tuple[float, Array]]:
    yield from _shares(cache(_nulls, basis, common, seed), n_iter)


def _nulls(cache: Cache, basis: Basis, common: bool, seed: int) -> Replicates:
    return null_replicates(cache(sample, basis), common, seed)


def profile(
    cache: Cache, source: Source, k: int, seed: int
) -> Iterator[tuple[float, ComparisonProfile]]:
    yield from growing_profile(source, k, *CD_DESIGN, seed, pausing=True)


def stability(cache: Cache, n_boot: int, *design: Any) -> Iterator[tuple[float, Stability]]:
    study, replicates = cache(_study, *design)
    shown = 0.0
    for share, draws in _shares(replicates, n_boot):
        # Each new result is ranked afresh, so one is made only when the resamples have tripled.
        if share >= min(3 * shown, 1):
            shown, result = share, Stability(study, draws)
        yield share, result


def _study(
    cache: Cache,
    basis: Basis,
    model: Factoring,
    k: int,
    seed: int,
    cluster: str | None,
    strata: str | None,
) -> tuple[Study, Replicates]:
    study = Study(level_reference(cache(hierarchy, basis, model, k), k), cluster, strata, seed=seed)
    return study, study.replicates()


def _design_options(structure: str, qe: Codes | None) -> dict[str, Any]:
    edges = {} if qe is None else {"ld": True, "qe": qe.table()}
    return edges | ({} if structure == "oblique" else {structure: True})


def vbfa(cache: Cache, basis: Basis, q: Codes, structure: str, qe: Codes | None) -> Vbfa:
    return fit_vbfa(cache(sample, basis), q.table(), **_design_options(structure, qe))


def pefa(
    cache: Cache, basis: Basis, q: Codes, structure: str, qe: Codes | None
) -> Iterator[tuple[float, Pefa]]:
    window = len(q.columns), min(len(q.columns) + 3, len(q.items) - 1)
    yield from growing_sweep(
        cache(sample, basis), q.table(), window[0], max(window), **_design_options(structure, qe)
    )


def _observed(cache: Cache, basis: Basis, items: tuple[str, ...]) -> Observed:
    return observe(prepare(only_items(basis.source, list(items)), *basis[1:]))


def pinned(cache: Cache, basis: Basis, model: str | int, robust: bool) -> Cfa:
    if isinstance(model, int):
        return as_cfa(cache(efa, basis, Factoring("ml", "none"), model), robust)
    structure = as_measurement(model, list(basis.source.labels))
    return fit_cfa(cache(_observed, basis, structure.items), structure, robust)


def comparison(
    cache: Cache, basis: Basis, models: tuple[tuple[str, str | int], ...], robust: bool
) -> tuple[Comparison, dict[str, str]]:
    """Compare the models that can be fitted, and say why the others cannot."""
    fits, refused = {}, {}
    for name, model in models:
        try:
            fits[name] = cache(pinned, basis, model, robust)
        except DataError as error:
            refused[name] = str(error)
    if refused and not fits:
        raise DataError(next(iter(refused.values())))
    result = compare_fits(fits)
    result.sentences  # noqa: B018  The nesting checks belong in the worker.
    return result, refused


def _shares(replicates: Replicates, count: int) -> Iterator[tuple[float, Array]]:
    return ((len(draws) / count, draws) for draws in replicates.stream(count))


def successors(
    cache: Cache, old: tuple[Basis, Factoring], new: tuple[Basis, Factoring], k: int
) -> dict[str, str]:
    """Say which id each factor has after a change of settings, which may reorder a level."""
    try:
        before, after = cache(hierarchy, *old, k), cache(hierarchy, *new, k)
    except DataError:  # With nothing to compare, ids stay as they are.
        return {}
    items = before.sample.items.intersection(after.sample.items)
    # Absolute loadings, because an item may have been reverse-keyed in between.
    similarity = congruence(*(h.loadings.loc[items].abs().to_numpy() for h in (before, after)))
    moved: dict[str, str] = {}
    for own in map(level_columns, range(1, k + 1)):
        places = np.abs(assign(similarity[None, own, own])[0]).argmax(axis=0)
        moved |= dict(
            zip(before.factors[own], (after.factors[own][j] for j in places), strict=True)
        )
    return moved
