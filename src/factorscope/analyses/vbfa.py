"""Partially confirmatory factor analysis by variational Bayes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.vbfa_checks import Fault, anchor_faults, rotatable_factors
from factorscope.analyses.vbfa_data import CompleteData, IncompleteData
from factorscope.core.fit_indices import chi_square_indices, likelihood_indices, normal_loglik, srmr
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.missing import impute
from factorscope.core.sem.information import null_space, trace_products
from factorscope.core.variational.fitting import Posterior
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.simulation import recovery
from factorscope.errors import (
    ConvergenceWarning,
    FactorscopeWarning,
    check_share,
    listing,
    plural,
)
from factorscope.text import fit_line

if TYPE_CHECKING:
    from factorscope.analyses.vbfa_fit import VbfaSpec

_UNFINISHED = "did not converge"


@dataclass(frozen=True, eq=False, repr=False)
class Vbfa(Result):
    """Posterior means and inclusion probabilities (PIPs) for standardised items."""

    spec: "VbfaSpec"
    sample: Sample
    posterior: Posterior
    observed: CompleteData

    @cached_copy
    def q(self) -> pd.DataFrame:
        """The design, with the general factor if there is one."""
        return self.spec.full_q()

    @cached_copy
    def qe(self) -> pd.DataFrame | None:
        """The codes of the residual pairs; None without local dependence."""
        return self.spec.full_qe()

    @property
    def structure(self) -> str:
        """One of "oblique", "orthogonal" or "bifactor"."""
        if self.spec.bifactor:
            return "bifactor"
        return "orthogonal" if self.spec.orthogonal else "oblique"

    @property
    def n_obs(self) -> int:
        return int(self.sample.n_obs or 0)

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame(self.posterior.loadings, *self.q.axes, copy=True)

    @cached_copy
    def pip(self) -> pd.DataFrame:
        return pd.DataFrame(self.posterior.pip, *self.q.axes, copy=True)

    @cached_copy
    def phi(self) -> pd.DataFrame:
        return pd.DataFrame(self.posterior.phi, self.q.columns, self.q.columns, copy=True)

    @cached_copy
    def residual_precision(self) -> pd.DataFrame:
        return self._by_pair(self.posterior.precision)

    @cached_copy
    def residual_covariance(self) -> pd.DataFrame:
        return self._by_pair(self._residual)

    @cached_copy
    def residual_pip(self) -> pd.DataFrame:
        """The inclusion probability of each residual edge; all 0 without local dependence."""
        return self._by_pair(self.posterior.edge_pip)

    def residual_edges(self, tau: float = 0.5) -> pd.DataFrame:
        """List the residual edges with a PIP of at least `tau`, strongest first."""
        i, j = np.nonzero(self._active(tau)[1])
        columns = {
            "first": self.q.index[i],
            "second": self.q.index[j],
            "partial_r": -to_correlation(self.posterior.precision)[i, j],
            "covariance": self._residual[i, j],
            "pip": self.posterior.edge_pip[i, j],
        }
        return pd.DataFrame(columns).sort_values(
            "partial_r", key=abs, ascending=False, ignore_index=True
        )

    @cached_copy
    def scores(self) -> pd.DataFrame:
        """Posterior mean scores, each from the row's own answers; NaN for a row without any."""
        rows, source, data = self.sample.need_rows("Scoring"), self.sample.source, self.observed
        assert isinstance(source, Dataset)
        if isinstance(data, IncompleteData):
            # Scores are linear in the items, so their mean given the answers is the score of
            # the row whose holes hold their conditional means under the model.
            precision = np.linalg.inv(self._implied(1.0)) / np.outer(data.sds, data.sds)
            deviations = impute(rows.values, data.means, precision)
            sds = data.sds * np.sqrt(data.n / (data.n - 1))
        else:
            means, sds = rows.moments
            deviations = rows.values - means
        own = deviations @ (self.posterior.scorer / sds[:, None])
        values = np.full((len(rows.used), self.q.shape[1]), np.nan)
        values[rows.used] = own
        return pd.DataFrame(values, source.responses.index, self.q.columns)

    @cached_property
    def elbo(self) -> float | None:
        """The evidence lower bound; there is none with local dependence.

        With holes it is approximate: the likelihood of the observed answers takes the place of
        that of the expected cross-products.
        """
        bound, data = self.posterior.elbo, self.observed
        if bound is None or not isinstance(data, IncompleteData):
            return bound
        implied = self._implied(1.0)
        return bound + data.loglik(implied) - normal_loglik(data.correlations, implied, data.n - 1)

    @property
    def stages(self) -> pd.DataFrame:
        """Iterations and convergence at each stage of the spike path."""
        index = pd.RangeIndex(1, len(self.posterior.stages) + 1, name="stage")
        return pd.DataFrame(self.posterior.stages, index, ["iterations", "converged"])

    @property
    def converged(self) -> bool:
        return all(converged for _, converged in self.posterior.stages)

    @property
    def status(self) -> str:
        """Either "ok" or what is wrong with the fit."""
        return self._faults[0].status if self._faults else "ok"

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back."""
        return recovery(self.sample.source, self.loadings)

    @cached_copy
    def fit(self) -> dict[str, float]:
        """`fit_stats` at its defaults."""
        return self.fit_stats()

    def fit_stats(self, tau: float = 0.5, rank_adjust: bool = False) -> dict[str, float]:
        """Return covariance-based statistics of the loadings with a PIP of at least `tau`.

        The `_soft` variants weight loadings and counts by their PIPs instead. With `rank_adjust`,
        the count is the rank of the Jacobian, which leaves out parameters that are redundant.
        A structure that is not identified has only its counts and the ELBO; the rest is NaN.
        """
        fit, data, p, n = self.posterior, self.observed, len(self.q), self.n_obs - 1
        active, edges = self._active(tau)
        count = self._count(active, edges)
        if rank_adjust:
            count -= self._redundant(active, edges)
        df, implied = p * (p + 1) // 2 - count, self._implied(active)
        loglik = data.loglik(implied)
        chisq, null = (2 * (data.saturated - other) for other in (loglik, data.independent))
        stats = chi_square_indices(max(chisq, 0.0), df, null, p * (p - 1) // 2, n)
        if np.isnan(data.saturated):
            stats = dict.fromkeys(stats, np.nan) | {"df": df}
        if isinstance(self.sample.source, Embeddings):
            del stats["p"]
        stats["srmr"] = srmr(data.correlations, implied)
        stats |= likelihood_indices(loglik, count, n)
        soft_count = float(self._count(fit.pip, np.triu(fit.edge_pip)))
        soft = likelihood_indices(data.loglik(self._implied(fit.pip)), soft_count, n)
        stats |= {f"{name}_soft": value for name, value in soft.items()}
        if df < 0 or (len(self._rotatable) and not rank_adjust):
            stats = dict.fromkeys(stats, np.nan) | {"n_params": count, "n_params_soft": soft_count}
        return stats if self.elbo is None else stats | {"elbo": self.elbo}

    def to_q(self, tau: float = 0.5) -> pd.DataFrame:
        """Return the selected structure as a 0/1 Q, without factors that kept no loading."""
        table = pd.DataFrame(self._active(tau)[0].astype(int), *self.q.axes)
        return table.loc[:, table.any()]

    @property
    def cautions(self) -> list[Warning]:
        # Smoothing concerns the pairwise matrix, which a fit with holes does not use.
        found = [] if isinstance(self.observed, IncompleteData) else list(self.sample.cautions)
        if (n_edges := self._active(0.5)[1].sum()) > len(self.q):
            crowded = (
                f"{n_edges:,} residual edges among {len(self.q)} items can stand in for a factor. "
                "Compare the loadings with those of the fit without edges."
            )
            found.append(FactorscopeWarning(crowded))
        for status, advice in self._faults:
            kind = ConvergenceWarning if status == _UNFINISHED else FactorscopeWarning
            found.append(kind(advice))
        return found

    @property
    def notes(self) -> list[str]:
        notes = [*self.sample.notes, *super().notes]
        if len(idle := self.q.columns[~self._active(0.5)[0].any(axis=0)]):
            notes.append(f"No loading on {listing(idle)} is supported by the data.")
        if np.isnan(self.observed.saturated):
            notes.append(
                "There is no χ², RMSEA or CFI: the answers are too few for this many items, or "
                "some items are linearly dependent."
            )
        return notes

    def describe(self) -> str:
        """Say what was fitted to what."""
        text = f"N = {self.n_obs:,} · {len(self.q)} items · {self.structure}"
        if self.qe is not None:
            text += ", local dependence"
        if isinstance(self.observed, IncompleteData):
            text += " · missing answers by FIML"
        return text

    @cached_property
    def _rotatable(self) -> pd.Index:
        return self.q.columns[rotatable_factors(self.q.to_numpy(), self.structure != "oblique")]

    @cached_property
    def _faults(self) -> list[Fault]:
        """What is wrong with the fit, the gravest first."""
        faults, p = [], len(self.q)
        count, n_moments = self._count(*self._active(0.5)), p * (p + 1) // 2
        if count > n_moments:
            advice = (
                f"The design is not identified: it keeps {count} parameters, and {p} items have "
                f"only {n_moments} variances and covariances. Free fewer cells."
            )
            faults.append(Fault("not identified", advice))
        elif len(self._rotatable):
            advice = (
                f"The design is not identified: {listing(self._rotatable)} can be rotated without "
                "changing the fit. Change some of their cells from 1 to 0 or -1."
            )
            faults.append(Fault("not identified", advice))
        if late := [i for i, (_, done) in enumerate(self.posterior.stages, 1) if not done]:
            advice = f"Stage {listing(late)} did not converge. Add anchors, or raise max_iter."
            faults.append(Fault(_UNFINISHED, advice))
        return faults + anchor_faults(self.q, self.posterior.loadings)

    def _count(self, loadings: Array, edges: Array) -> float:
        """Count the parameters, given each loading's and each edge's weight."""
        p, k = self.q.shape
        correlations = k * (k - 1) // 2 if self.structure == "oblique" else 0
        return (p + correlations + loadings.sum() + edges.sum()).item()

    @cached_property
    def _residual(self) -> Array:
        return np.linalg.inv(self.posterior.precision)

    def _active(self, tau: float) -> tuple[Array, Array]:
        cut = max(check_share("tau", tau), 1e-300)
        return self.posterior.pip >= cut, np.triu(self.posterior.edge_pip >= cut, 1)

    def _implied(self, weights: Array | float) -> Array:
        loadings = self.posterior.loadings * weights
        return loadings @ self.posterior.phi @ loadings.T + self._residual

    def _redundant(self, active: Array, edges: Array) -> int:
        loadings, eye = self.posterior.loadings * active, np.eye(len(active))
        (i, j), (c, d) = np.nonzero(active), np.nonzero(edges + eye)
        a, b = np.triu_indices(active.shape[1] if self.structure == "oblique" else 0, 1)
        u = np.hstack([eye[:, i], loadings[:, a], self._residual[:, c]])
        v = np.hstack([(loadings @ self.posterior.phi)[:, j], loadings[:, b], self._residual[:, d]])
        return null_space(trace_products(u, v, eye)).shape[1]

    def _by_pair(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self.q.index, self.q.index, copy=True)

    def _heading(self) -> list[str]:
        title = f"Partially confirmatory factor analysis, {plural(self.q.shape[1], 'factor')}"
        if self.status != "ok":
            title += f": {self.status}"
        if np.isnan(self.fit["bic"]):
            return [title, self.describe()]
        return [title, self.describe(), f"{known_fit(self.fit)}, BIC = {self.fit['bic']:,.1f}"]

    def _table(self) -> pd.DataFrame:
        return self.loadings.join(self.pip.add_prefix("PIP "))


def known_fit(stats: dict[str, float]) -> str:
    """Join the fit statistics that exist."""
    return fit_line({name: value for name, value in stats.items() if not np.isnan(value)})
