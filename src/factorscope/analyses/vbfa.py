"""Partially confirmatory factor analysis by variational Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factorscope.analyses.preparation import prepare
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.vbfa_checks import Fault, anchor_faults, rotatable_factors
from factorscope.analyses.vbfa_data import CompleteData, IncompleteData, reduce_sample
from factorscope.core.fit_indices import chi_square_indices, likelihood_indices, normal_loglik, srmr
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.missing import impute
from factorscope.core.sem.information import null_space, trace_products
from factorscope.core.variational.fitting import Posterior, Variational
from factorscope.core.variational.updates import Dependence, Design
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.simulation import recovery
from factorscope.errors import (
    ConvergenceWarning,
    DataError,
    FactorscopeWarning,
    check_choice,
    check_share,
    check_whole,
    listing,
    plural,
    warn_all,
)
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.models.designs import checked_q, checked_qe
from factorscope.text import fit_line

SPIKES = (0.01, 0.005, 0.002, 0.001)
EDGE_SPIKES = (0.1, 0.325, 0.55, 0.775, 1.0)
_UNFINISHED = "did not converge"


@dataclass(frozen=True, eq=False, repr=False)
class Vbfa(Result):
    """Posterior means and inclusion probabilities (PIPs) for standardised items."""

    sample: Sample
    q: pd.DataFrame  # With the general factor, if there is one.
    qe: pd.DataFrame | None  # None without local dependence.
    structure: str  # "oblique", "orthogonal" or "bifactor"
    posterior: Posterior
    observed: CompleteData

    @property
    def n_obs(self) -> int:
        return int(self.sample.n_obs or 0)

    @cached_property
    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame(self.posterior.loadings, *self.q.axes, copy=True)

    @cached_property
    def pip(self) -> pd.DataFrame:
        return pd.DataFrame(self.posterior.pip, *self.q.axes, copy=True)

    @cached_property
    def phi(self) -> pd.DataFrame:
        return pd.DataFrame(self.posterior.phi, self.q.columns, self.q.columns, copy=True)

    @cached_property
    def residual_precision(self) -> pd.DataFrame:
        return self._by_pair(self.posterior.precision)

    @cached_property
    def residual_covariance(self) -> pd.DataFrame:
        return self._by_pair(self._residual)

    @cached_property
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

    @cached_property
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

    @cached_property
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


def row_policy(missing: str) -> str:
    """Return the policy that keeps the rows which a variational fit uses."""
    check_choice("missing", missing, ("fiml", "listwise"))
    return "pairwise" if missing == "fiml" else missing


def _path(
    name: str, given: float | Sequence[float], above: float = 0.0, below: float = np.inf
) -> list[float]:
    path = np.atleast_1d(given)
    if path.dtype.kind not in "if" or not path.size or not ((path > above) & (path < below)).all():
        limit = f" and below {below:g}" if np.isfinite(below) else ""
        raise DataError(f"{name} must hold numbers above {above:g}{limit}; got {given!r}.")
    return path.astype(float).tolist()


@one_blas_thread()
@all_cores()
def fit_vbfa(
    sample: Sample,
    q: Any,
    *,
    ld: bool = False,
    qe: Any = None,
    orthogonal: bool = False,
    bifactor: bool = False,
    v0: float | Sequence[float] = SPIKES,
    x0: float | Sequence[float] = EDGE_SPIKES,
    x1: float = 0.01,
    diagonal_penalty: float | None = None,
    tau_prior: tuple[float, float] | None = None,
    tol: float = 1e-6,
    max_iter: int = 10_000,
) -> Vbfa:
    """Fit a design to a prepared sample."""
    items = sample.items.tolist()
    design = checked_q(q, items)
    if bifactor:
        if "general" in design:
            raise DataError("bifactor adds the column 'general' itself; leave it out of q.")
        design.insert(0, "general", 1)
    if sample.n_obs is None:
        raise DataError("A fit to a correlation matrix needs the sample size. Pass n_obs.")
    sample.check_k("The number of factors", design.shape[1])
    if qe is not None and not ld:
        raise DataError("qe applies only with local dependence. Pass ld=True as well.")
    pairs = dependence = None
    if ld:
        pairs = checked_qe(np.full((len(items),) * 2, -1) if qe is None else qe, items)
        slab = _path("x1", x1)[0]
        penalty = (
            slab if diagonal_penalty is None else check_share("diagonal_penalty", diagonal_penalty)
        )
        a, b = _path("tau_prior", tau_prior or (1, len(items)))
        dependence = Dependence(pairs.to_numpy(), _path("x0", x0, slab), slab, penalty, (a, b))
    spikes, tolerance = _path("v0", v0, below=1), _path("tol", tol)[0]
    max_steps = check_whole("max_iter", max_iter, 1)
    observed = reduce_sample(sample, sample.n_obs)
    cells = Design(design.to_numpy(), orthogonal or bifactor)
    posterior = Variational(observed.moments, cells, dependence, tolerance).fit(spikes, max_steps)
    structure = "bifactor" if bifactor else "orthogonal" if orthogonal else "oblique"
    return Vbfa(sample, design, pairs, structure, posterior, observed)


def vbfa(
    data: Any, q: Any, *, missing: str = "fiml", n_obs: int | None = None, **options: Any
) -> Vbfa:
    """Fit the loadings that `q` frees, and let the data decide on those that it leaves open.

    Parameters
    ----------
    data, n_obs
        As in `ackwards`. Incomplete rows are kept by FIML, as missing at random,
        unless `missing` is "listwise".
    q
        Items by factors: 1 is free, 0 is fixed at zero, -1 is decided by the data. A labelled
        table is matched to the items by name. A factor points the way of its anchors, the 1s.
    **options
        `orthogonal`; `bifactor`, which adds a general factor; `ld`, which lets residuals depend
        on each other, and `qe`, a symmetric table of codes for their pairs; `v0`, one spike
        variance or a path of them; `tol` and `max_iter`, per stage. For the residual edges:
        the spike path `x0`, the slab `x1`, `diagonal_penalty` and the beta prior `tau_prior`.

    Examples
    --------
    >>> import factorscope as fs
    >>> data = fs.simulate(n_factors=2)
    >>> q = fs.q_from_anchors(data, {"A": ["y1", "y2"], "B": ["y7", "y8"]})
    >>> int(fs.vbfa(data, q).to_q().sum().sum())
    12
    """
    result = fit_vbfa(prepare(data, "pearson", row_policy(missing), n_obs), q, **options)
    warn_all(result.cautions)
    return result
