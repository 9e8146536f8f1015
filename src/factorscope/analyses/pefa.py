"""Evidence on the number of factors, with some of them already specified."""

from dataclasses import dataclass, replace
from itertools import count, islice, pairwise
from typing import Any, ClassVar

import pandas as pd

from factorscope.analyses.matching import match_factors
from factorscope.analyses.options import ModelMissing
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.analyses.vbfa import Vbfa
from factorscope.analyses.vbfa_fit import VbfaSpec, design_spec
from factorscope.data.copies import Copied, cached_copy
from factorscope.data.source import DataLike, as_source
from factorscope.errors import check_whole, warn_all
from factorscope.models.codes import Codes
from factorscope.models.designs import QLike, checked_q
from factorscope.text import spans


@dataclass(frozen=True)
class PefaSpec(Spec["Pefa"]):
    verb: ClassVar[str] = "pefa"
    progress_label: ClassVar[str] = "Numbers of factors"

    design: VbfaSpec  # Its Q may have no columns.
    k_min: int
    k_max: int

    def __post_init__(self) -> None:
        given = len(self.design.q.columns)
        check_whole("k_min", self.k_min, max(given, 1), why=f"q has {given} columns")
        check_whole("k_max", self.k_max, self.k_min, len(self.design.q.items))

    @property
    def sample(self) -> SampleSpec:
        return self.design.sample

    def arguments(self) -> dict[str, object]:
        q = self.design.q if self.design.q.columns else None
        return self.design.arguments() | {"q": q, "k_min": self.k_min, "k_max": self.k_max}

    def steps(self, computer: Computer) -> Steps["Pefa"]:
        known, fits = self.design.q.table(), {}
        given = known.shape[1]
        for k in range(self.k_min, self.k_max + 1):
            names = (name for j in count(given + 1) if (name := f"F{j}") not in known)
            q = known.assign(**dict.fromkeys(islice(names, k - given), -1))
            fits[k] = computer(replace(self.design, q=Codes.of(q)))
            yield len(fits) / (self.k_max - self.k_min + 1), Pefa(self, fits)


@dataclass(frozen=True, eq=False, repr=False)
class Pefa(Result):
    """A variational fit for each number of factors. It reports evidence and does not choose."""

    spec: PefaSpec
    fits: Copied[dict[int, Vbfa]] = Copied()

    @cached_copy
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

    @cached_copy
    def transitions(self) -> pd.DataFrame:
        """Per step from k to k + 1: the gains, and how well the smaller fit's factors survive."""
        rows = []
        for (k, before), (more, after) in pairwise(self.fits.items()):
            matched = match_factors(before.loadings, after.loadings)["congruence"]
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


def pefa(
    data: DataLike,
    q: QLike | None,
    k_min: int,
    k_max: int,
    *,
    missing: ModelMissing = "fiml",
    n_obs: int | None = None,
    **options: Any,
) -> Pefa:
    """Keep the columns of `q`, add undecided ones up to each k, and fit each design.

    `q` may be None, and `missing` and the options are those of `vbfa`.

    Returns
    -------
    Pefa
        One of `fits` for each number of factors, with their evidence lower bounds (ELBO) and BICs
        in `table`.
    """
    source = as_source(data, n_obs)
    items = list(source.labels)
    known = pd.DataFrame(index=items) if q is None else checked_q(q, items)
    result = Computer()(PefaSpec(design_spec(source, known, missing, **options), k_min, k_max))
    warn_all(result.cautions)
    return result
