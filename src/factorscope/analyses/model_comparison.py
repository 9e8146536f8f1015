"""Compare fitted models: which are nested, and which do the data favour."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_estimators import NAMES
from factorscope.analyses.cfa_fit import CfaSpec, as_cfa
from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.nesting import nested_test
from factorscope.analyses.options import Estimator
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.same_data import Names, check_same_data
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.analyses.vbfa_fit import VbfaSpec
from factorscope.data.copies import Copied, cached_copy
from factorscope.errors import DataError, FactorscopeWarning, listing, plural, warn_all
from factorscope.text import SCALED, p_value

_TESTS = [
    "restricted",
    "general",
    "relation",
    "chisq",
    "df",
    "p",
    "boundary",
    "delta_aic",
    "delta_bic",
]


@dataclass(frozen=True)
class ComparisonSpec(Spec["Comparison"]):
    verb: ClassVar[str] = "compare"

    fits: tuple[tuple[str, CfaSpec | EfaSpec | VbfaSpec], ...]

    @property
    def sample(self) -> SampleSpec:
        return self.fits[0][1].sample

    def arguments(self) -> dict[str, object]:
        return dict(self.fits)

    def compute(self, computer: Computer) -> "Comparison":
        specs: dict[str, Spec[Any]] = dict(self.fits)
        result = Comparison(self, _on_one_scale({n: computer(spec) for n, spec in specs.items()}))
        if computer.stepwise:
            result.tests  # noqa: B018  The nesting checks belong in the worker, not in the redraw.
        return result


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Fits to the same rows and items, by one estimator."""

    spec: ComparisonSpec
    fits: Copied[dict[str, Cfa | Vbfa]] = Copied()

    @property
    def robust(self) -> bool:
        """Whether the fits, and so the difference tests, are scaled."""
        return any(isinstance(fit, Cfa) and fit.robust for fit in self.fits.values())

    @property
    def has_likelihood(self) -> bool:
        """Whether the fits have an AIC and a BIC, which those by WLSMV do not."""
        return all("aic" in fit.fit for fit in self.fits.values())

    @cached_copy
    def table(self) -> pd.DataFrame:
        """Per model: its fit, and any AIC and BIC as differences and weights among sound fits."""
        stats = pd.DataFrame(
            [fit.fit for fit in self.fits.values()], pd.Index(self.fits, name="name")
        )
        keys = [
            "chisq",
            "chisq_scaled",
            "df",
            "p",
            "p_scaled",
            *(
                index + kind
                for index in ("rmsea", "cfi", "tli")
                for kind in ("", "_scaled", "_robust")
            ),
            "srmr",
            "loglik",
            "n_params",
            "aic",
            "bic",
        ]
        table = stats[[key for key in keys if key in stats]].assign(
            status=[fit.status for fit in self.fits.values()]
        )
        for name in ("aic", "bic") if self.has_likelihood else ():
            sound = table[name].where(table["status"] == "ok")
            table[f"delta_{name}"] = sound - sound.min()
            evidence = np.exp(-table[f"delta_{name}"] / 2)
            table[f"{name}_weight"] = evidence / evidence.sum()
        return table

    @property
    def reported(self) -> pd.DataFrame:
        """The table with one version of each statistic: the scaled one, if the fits are robust."""
        if not self.robust:
            return self.table
        return self.table.drop(columns=[*SCALED, *self.table.filter(like="_robust")])

    @cached_copy
    def tests(self) -> pd.DataFrame:
        """Per pair: the relation and, only if nested, the difference test.

        `boundary` marks a restriction at the edge of the general model, where p is approximate.
        The criteria's differences are restricted minus general.
        """
        ordered = sorted(self.fits, key=lambda name: -self.fits[name].fit["df"])
        rows = [
            {"restricted": a, "general": b} | _test(self.fits[a], self.fits[b])
            for a, b in combinations(ordered, 2)
        ]
        return pd.DataFrame(rows, columns=_TESTS)

    @property
    def sentences(self) -> list[str]:
        """For each pair, what the comparison does and does not show."""
        return [self._sentence(test) for test in self.tests.itertuples()]

    @property
    def cautions(self) -> list[Warning]:
        failed = {name: fit.status for name, fit in self.fits.items() if fit.status != "ok"}
        return [
            FactorscopeWarning(f"{name} is left out of the ranking ({why}).")
            for name, why in failed.items()
        ]

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self.sentences]

    def difference(self, test: Any) -> str:
        """Write the difference test in a row of `tests`."""
        name = "scaled Δχ²" if self.robust else "Δχ²"
        return f"{name}({test.df:g}) = {test.chisq:,.1f}, {p_value(test.p)}"

    def _sentence(self, test: Any) -> str:
        a, b = test.restricted, test.general
        if failed := [name for name in (a, b) if self.fits[name].status != "ok"]:
            return (
                f"{a} and {b} cannot be weighed against each other, because {failed[0]} is not a"
                " sound fit."
            )
        if test.relation == "equivalent":
            return (
                f"{a} and {b} are equivalent: they imply the same correlations, so fit cannot"
                " choose between them."
            )
        if test.relation == "not nested" and not self.has_likelihood:
            return (
                f"{a} and {b} are not nested, so there is no test, and WLSMV has no AIC or BIC to"
                " rank them by. Weigh their fit indices and residuals."
            )
        if test.relation == "not nested":
            why = "are variational fits" if isinstance(self.fits[a], Vbfa) else "are not nested"
            return (
                f"{a} and {b} {why}, so there is no test; BIC favours"
                f" {b if test.delta_bic > 0 else a} by {abs(test.delta_bic):,.1f}, which ranks them"
                " but does not show that either fits."
            )
        if np.isnan(test.p):
            return f"{a} is nested in {b}, but the difference is negative, so there is no test."
        found = self.difference(test)
        if test.boundary:
            found += ", approximate at a boundary"
        if test.p < 0.05:
            return (
                f"{a} is nested in {b} and fits worse ({found}); that does not show that {b} is"
                " right."
            )
        return (
            f"{a} is nested in {b} and fits no worse than chance allows ({found}); that does not"
            " prove its restrictions."
        )

    def _heading(self) -> list[str]:
        return [
            f"Comparison of {plural(len(self.fits), 'model')}",
            next(iter(self.fits.values())).describe(),
        ]

    def _table(self) -> pd.DataFrame:
        tli = "tli_scaled" if self.robust else "tli"
        return self.reported.drop(
            columns=["loglik", "aic", "bic", tli, "aic_weight"], errors="ignore"
        )


def _test(restricted: Cfa | Vbfa, general: Cfa | Vbfa) -> dict[str, str | float]:
    result: dict[str, str | float] = {
        "relation": "not nested",
        "boundary": False,
        "delta_aic": restricted.fit.get("aic", np.nan) - general.fit.get("aic", np.nan),
        "delta_bic": restricted.fit.get("bic", np.nan) - general.fit.get("bic", np.nan),
    }
    if isinstance(restricted, Cfa) and isinstance(general, Cfa):
        result |= nested_test(restricted, general)
    return result


def _check_likelihoods(fits: Mapping[str, object]) -> None:
    for name, fit in fits.items():
        is_tested = isinstance(fit, Efa) and fit.spec.method in ("ml", "wlsmv")
        if not (is_tested or isinstance(fit, Cfa | Vbfa)):
            raise DataError(
                f'{name} has no likelihood or test. Compare fits by cfa, vbfa, efa(method="ml") or'
                ' efa(method="wlsmv").'
            )


def _common_estimator(fits: Mapping[str, Cfa | Efa | Vbfa]) -> Estimator:
    """Return the fits' estimator. An exploratory ML fit takes on the others' correction."""
    used: dict[str, Estimator] = {n: f.estimator for n, f in fits.items() if isinstance(f, Cfa)}
    likelihood: Estimator = next((name for name in used.values() if name != "wlsmv"), "ml")
    for name, fit in fits.items():
        if isinstance(fit, Efa):
            used[name] = "wlsmv" if fit.spec.method == "wlsmv" else likelihood
    if len(set(used.values())) > 1:
        found = listing(f"{name} by {NAMES[estimator]}" for name, estimator in used.items())
        raise DataError(
            f"The fits have different estimators ({found}), so their tests cannot be compared."
            " Fit all with the same estimator= or robust=, and an efa with the matching method=."
        )
    return next(iter(used.values()), "ml")


def _check_same_covariates(fits: Mapping[str, Cfa | Efa | Vbfa]) -> None:
    own = {n: set(f.model.covariates if isinstance(f, Cfa) else ()) for n, f in fits.items()}
    every = set[str]().union(*own.values())
    for name, covariates in own.items():
        if absent := sorted(every - covariates):
            raise DataError(
                f"{name} cannot be compared with the others: it lacks the covariate"
                f" {listing(absent)}. To test a covariate, keep it with its effect fixed at zero,"
                f" as in: factor ~ 0*{absent[0]}"
            )


def _check_same_groups(names: Names, first: Cfa | Efa | Vbfa, second: Cfa | Efa | Vbfa) -> None:
    a, b = (fit.groups if isinstance(fit, Cfa) else () for fit in (first, second))
    if a != b:
        raise DataError(
            f"{names[0]} and {names[1]} cannot be compared: their groups differ"
            f" ({listing(a) or 'none'}; {listing(b) or 'none'}). Fit both with the same by=."
        )
    if isinstance(first, Cfa) and isinstance(second, Cfa):
        for label in a:
            check_same_data(names, first.in_group(label).sample, second.in_group(label).sample)


def _on_one_scale(fits: Mapping[str, Cfa | Efa | Vbfa]) -> dict[str, Cfa | Vbfa]:
    """Check that fits can be compared, and put exploratory ones on the confirmatory scale."""
    if not fits:
        raise DataError("Name the fits to compare: fs.compare(oblique=a, orthogonal=b).")
    _check_likelihoods(fits)
    if len({isinstance(fit, Vbfa) for fit in fits.values()}) > 1:
        raise DataError(
            "Variational fits are compared only with each other. fs.cfa(data, fit) refits one as a"
            " CFA."
        )
    estimator = _common_estimator(fits)
    _check_same_covariates(fits)
    (lead, first), *others = fits.items()
    for name, fit in others:
        _check_same_groups((lead, name), first, fit)
        check_same_data((lead, name), first.sample, fit.sample)
    same = {
        name: as_cfa(fit, estimator) if isinstance(fit, Efa) else fit for name, fit in fits.items()
    }
    variances = [
        np.sort(fit.fitted.groups[0].covariance.diagonal())
        for fit in same.values()
        if isinstance(fit, Cfa) and fit.sample.rows is None
    ]
    if variances and not np.allclose(variances, variances[0], rtol=1e-6, atol=0):
        raise DataError(
            "Some fits are to covariances and some to correlations. Use one matrix for all."
        )
    return same


def compare(**named_fits: Cfa | Efa | Vbfa) -> Comparison:
    """Work out which models are nested, test those, and rank all by any AIC and BIC.

    Takes `cfa` and `efa` fits by one estimator, or else `vbfa` fits, of the same data.

    Returns
    -------
    Comparison
        Each model's fit in `table`, and how the pairs relate in `tests` and `sentences`.

    Examples
    --------
    >>> import factorscope as fs
    >>> data = fs.datasets.holzinger()
    >>> model = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
    >>> higher = fs.cfa(data, model, variant="higher-order")
    >>> fs.compare(oblique=fs.cfa(data, model), higher=higher).tests["relation"].item()
    'equivalent'
    """
    _check_likelihoods(named_fits)
    spec = ComparisonSpec(tuple((name, fit.spec) for name, fit in named_fits.items()))
    result = Computer(*named_fits.values())(spec)
    warn_all(result.cautions)
    return result
