"""Evidence on the number of factors, with some of them already specified."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from factorscope.analyses.preparation import prepare
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.vbfa import Vbfa, fit_vbfa, row_policy
from factorscope.core.exploratory.matching import congruence
from factorscope.errors import check_whole, warn_all
from factorscope.execution.replicates import finish
from factorscope.models.designs import checked_q
from factorscope.text import spans


@dataclass(frozen=True, eq=False, repr=False)
class Pefa(Result):
    """A variational fit for each number of factors. It reports evidence and does not choose."""

    fits: dict[int, Vbfa]

    @cached_property
    def table(self) -> pd.DataFrame:
        """Per k: the ELBO, the criteria, and the gains over k - 1 (positive is better)."""
        keys = ["elbo", "aic", "bic", "rmsea", "srmr", "cfi", "tli", "n_params"]
        table = pd.DataFrame(
            [fit.fit for fit in self.fits.values()], pd.Index(self.fits, name="k"), keys
        )
        converged = [fit.converged for fit in self.fits.values()]
        return table.assign(
            converged=converged, elbo_gain=table["elbo"].diff(), bic_gain=-table["bic"].diff()
        )

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """Per step from k to k + 1: the gains, and how well the smaller fit's factors survive."""
        from scipy.optimize import linear_sum_assignment

        rows = []
        for (k, before), (more, after) in pairwise(self.fits.items()):
            size = np.abs(congruence(before.posterior.loadings, after.posterior.loadings))
            matched = size[linear_sum_assignment(size, maximize=True)]
            gains = self.table.loc[more, ["elbo_gain", "bic_gain"]]
            rows.append((k, more, *gains, matched.min(), matched.mean()))
        columns = ["k_from", "k_to", "elbo_gain", "bic_gain", "congruence_min", "congruence_mean"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def first(self) -> Vbfa:
        return next(iter(self.fits.values()))

    @property
    def cautions(self) -> list[Warning]:
        return [
            type(c)(f"With {k} factors: {c}") for k, fit in self.fits.items() for c in fit.cautions
        ]

    def _heading(self) -> list[str]:
        return [
            f"Evidence for {spans(self.fits)} factors",
            self.first.describe(),
            "A higher ELBO and a lower BIC are better.",
        ]

    def _table(self) -> pd.DataFrame:
        return self.table


def growing_sweep(
    sample: Sample, q: Any, k_min: int, k_max: int, **options: Any
) -> Iterator[tuple[float, Pefa]]:
    """Yield the share done and the sweep so far."""
    items = sample.items.tolist()
    known = pd.DataFrame(index=items) if q is None else checked_q(q, items)
    given = known.shape[1]
    check_whole("k_min", k_min, max(given, 1), why=f"q has {given} columns")
    check_whole("k_max", k_max, k_min, len(items))
    fits = {}
    for k in range(k_min, k_max + 1):
        names = (name for j in count(given + 1) if (name := f"F{j}") not in known)
        fits[k] = fit_vbfa(
            sample, known.assign(**dict.fromkeys(islice(names, k - given), -1)), **options
        )
        yield len(fits) / (k_max - k_min + 1), Pefa(dict(fits))


def pefa(
    data: Any,
    q: Any,
    k_min: int,
    k_max: int,
    *,
    missing: str = "fiml",
    n_obs: int | None = None,
    **options: Any,
) -> Pefa:
    """Keep the columns of `q`, add undecided ones up to each k, and fit each design.

    `q` may be None, and `missing` and the options are those of `vbfa`.
    """
    sample = prepare(data, "pearson", row_policy(missing), n_obs)
    sweep = growing_sweep(sample, q, k_min, k_max, **options)
    result = finish(sweep, "Numbers of factors")
    warn_all(result.cautions)
    return result
