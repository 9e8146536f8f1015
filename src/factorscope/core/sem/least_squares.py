"""Inference after diagonally weighted least squares: sandwich, tests and fit indices.

The groups' moments stand one below another. With the weights W, which include each group's n - 1,
the Jacobian D and the moments' covariance matrix S = Gamma / (n - 1):

    bread = inv(D' W D),  covariance = bread D' W S W D bread,  U = W - W D bread D' W.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import null_space as kernel
from scipy.sparse import csr_array

from factorscope.core.blocks import row_blocks
from factorscope.core.fit_indices import chi_square_indices, discrepancy, rmsea_interval, srmr
from factorscope.core.linalg import Array, is_definite
from factorscope.core.sem.information import generalised_inverse, inverse, null_space
from factorscope.core.sem.ordinal import OrdinalData

_ROBUST = ("rmsea", "cfi", "tli", "rmsea_lo", "rmsea_hi")


def scale_and_shift(df: int, trace: float, squared_trace: float) -> tuple[float, float]:
    """Return c and b such that T / c + b has the mean and variance of a chi-square.

    T has the mean tr(U S) and the variance 2 tr(U S U S) (Asparouhov and Muthen 2010).
    """
    if df <= 0 or squared_trace <= 0:
        return 1.0, 0.0
    scaling = float(np.sqrt(squared_trace / df))
    return scaling, float(df - trace / scaling)


class Inference:
    """The large-sample theory of one fit.

    Parameters
    ----------
    implied
        Per group, the implied correlation matrix.
    residuals, jacobian
        Of the groups' moments.
    thresholds
        "ignored" if the fit is to the correlations alone, "free" if the model reproduces any
        thresholds, and otherwise "constrained".
    """

    def __init__(
        self,
        data: Sequence[OrdinalData],
        implied: Sequence[Array],
        residuals: Array,
        jacobian: Array,
        thresholds: str,
    ) -> None:
        self.data, self.implied, self.thresholds = data, implied, thresholds
        self.residuals, self.jacobian = residuals, jacobian
        ends = np.cumsum([0, *(len(group.moments) for group in data)])
        self.rows = [slice(*ends[g : g + 2]) for g in range(len(data))]
        self.weights = np.concatenate([(group.n - 1) * group.weights for group in data])
        self.chisq = float(self.weights @ residuals**2)
        self.weighted = self.weights[:, None] * jacobian
        information = jacobian.T @ self.weighted
        self.rank = len(information) - null_space(information).shape[1]
        self.is_identified = self.rank == len(information)
        self.bread = (inverse if self.is_identified else generalised_inverse)(information)
        self.n_params = self.rank
        if thresholds == "ignored":
            self.n_params += sum(np.count_nonzero(g.weights[: g.n_thresholds]) for g in data)
        self.df = int(np.count_nonzero(self.weights) - self.n_params)

    @cached_property
    def covariance(self) -> Array:
        return self.bread @ self._meat @ self.bread

    @cached_property
    def indices(self) -> dict[str, float]:
        """The plain, scaled and robust tests and indices."""
        sizes = np.array([group.n for group in self.data])
        n = (sizes - 1).sum() / len(sizes)  # The RMSEA is per group (Steiger 1998).
        null, null_df, null_scaled = self._baseline()
        scaling, shift = scale_and_shift(self.df, *self._traces())
        scaled = max(self.chisq / scaling + shift, 0)
        pairs = zip(self.data, self.implied, strict=True)
        residuals = [srmr(_observed(group, implied), implied) for group, implied in pairs]
        return {
            **_indices(self.chisq, self.df, null, null_df, n),
            "srmr": float(np.average(residuals, weights=sizes)),
            "n_params": int(self.n_params),
            "scaling": scaling,
            "shift": shift,
            **{
                f"{key}_scaled": value
                for key, value in _indices(scaled, self.df, null_scaled, null_df, n).items()
            },
            **{f"{key}_robust": value for key, value in self._robust(null_df).items()},
        }

    def difference(self, general: "Inference") -> float:
        """Return Satorra's (2000) statistic, scaled and shifted, against a more general model."""
        df = self.df - general.df
        if df <= 0:
            return np.nan
        # The restrictions are the directions of the general model that this one cannot take.
        wide = general.jacobian
        within = generalised_inverse(wide.T @ wide) @ (wide.T @ self.jacobian)
        restrictions = np.linalg.svd(within).U[:, -df:]
        product = np.linalg.solve(
            restrictions.T @ general.bread @ restrictions,
            restrictions.T @ general.covariance @ restrictions,
        )
        scaling, shift = scale_and_shift(df, product.trace(), float(np.vdot(product, product.T)))
        return max((self.chisq - general.chisq) / scaling + shift, 0)

    def score_tests(self, group: int, columns: Array) -> tuple[Array, Array]:
        """Return the score statistic and expected change of each new column of a group's Jacobian.

        The gradient is that of the column less its regression on the model's own, and its variance
        is the sandwich's, so the statistic is a chi-square (Satorra 1989). NaN if not identified.
        """
        rows, data = self.rows[group], self.data[group]
        weighted = csr_array(columns.T * self.weights[rows])
        cross = weighted @ self.jacobian[rows]
        slopes = cross @ self.bread
        own = self.weights[rows] @ columns**2
        information = own - np.vecdot(slopes, cross)
        variance = (
            data.sampling.variances(weighted) / (data.n - 1)
            - 2 * np.vecdot(slopes, weighted @ self._spread[rows])
            + np.vecdot(slopes @ self._meat, slopes)
        )
        gradient = weighted @ self.residuals[rows] - slopes @ (self.residuals @ self.weighted)
        gradient[(information <= 1e-8 * own) | (variance <= 0)] = np.nan
        return gradient**2 / variance, gradient / information

    def joint_score_test(self, columns: Array) -> float:
        """Return the score statistic of several new columns of the whole Jacobian together."""
        own = self.weights @ columns**2
        if not (own.size and own.all()):
            return np.nan
        columns = columns / np.sqrt(own)
        partial = columns - self.jacobian @ (self.bread @ (self.weighted.T @ columns))
        weighted = self.weights[:, None] * partial
        if np.linalg.eigvalsh(partial.T @ weighted)[0] <= 1e-8:
            return np.nan
        gradient = self.residuals @ weighted
        return float(
            gradient @ generalised_inverse(weighted.T @ self._times_s(weighted)) @ gradient
        )

    def _times_s(self, columns: Array) -> Array:
        pairs = zip(self.data, self.rows, strict=True)
        return np.vstack([g.sampling.times(columns[rows]) / (g.n - 1) for g, rows in pairs])

    @cached_property
    def _spread(self) -> Array:
        """S W D."""
        return self._times_s(self.weighted)

    @cached_property
    def _meat(self) -> Array:
        return self.weighted.T @ self._spread

    def _traces(self) -> tuple[float, float]:
        """Return tr(U S) and tr(U S U S), with U multiplied out so that it is never formed."""
        weights, is_ignored = self.weights.copy(), self.thresholds == "ignored"
        if is_ignored:
            for group, rows in zip(self.data, self.rows, strict=True):
                weights[rows][: group.n_thresholds] = 0
        whole = sum(group.squared_traces[is_ignored] for group in self.data)
        fitted = self.bread @ self._meat
        mixed = np.vdot(self.bread, self._spread.T @ (weights[:, None] * self._spread))
        # W S has a unit diagonal.
        trace = np.count_nonzero(weights) - fitted.trace()
        return float(trace), float(whole - 2 * mixed + np.vdot(fitted, fitted.T))

    def _baseline(self) -> tuple[float, int, float]:
        """Return the statistic, df and scaled statistic of free thresholds and no correlations."""
        chisq, df = 0.0, 0
        for group in self.data:
            pairs = slice(group.n_thresholds, None)
            chisq += (group.n - 1) * float(group.weights[pairs] @ group.moments[pairs] ** 2)
            df += int(np.count_nonzero(group.weights[pairs]))
        scaling, shift = scale_and_shift(df, df, sum(g.squared_traces[1] for g in self.data))
        return chisq, df, chisq / scaling + shift

    def _robust(self, null_df: int) -> dict[str, float]:
        """Estimate the indices that ML would give on the latent responses (Savalei 2021).

        The normal-theory discrepancy is taken at these estimates, less its mean under a true
        model. It needs definite matrices, and knows nothing of misfit in thresholds.
        """
        are_definite = all(g.is_definite for g in self.data) and is_definite(np.array(self.implied))
        if self.thresholds == "constrained" or not are_definite:
            return dict.fromkeys(_ROBUST, np.nan)
        chisq = null = mean = null_mean = 0.0
        for group, implied, rows in zip(self.data, self.implied, self.rows, strict=True):
            chisq += group.n * discrepancy(group.matrix, implied)
            null += group.n * discrepancy(group.matrix, np.eye(len(implied)))
            mean += self._mean_discrepancy(group, implied, rows)
            null_mean += float((1 / group.weights[group.n_thresholds :]).sum())
        n = sum(group.n for group in self.data) / len(self.data)
        df = self.df
        result = chi_square_indices(chisq - mean + df, df, null - null_mean + null_df, null_df, n)
        scaling = mean / df if df > 0 and mean > 0 else 1.0
        for key, end in rmsea_interval(chisq / scaling, df, n).items():
            result[key] = end * scaling**0.5
        return {key: result[key] for key in _ROBUST}

    def _mean_discrepancy(self, group: OrdinalData, implied: Array, rows: slice) -> float:
        """Return (n - 1) tr(V R), for ML's weights V and the residuals' covariance matrix R."""
        times_v = partial(_times_normal_weights, np.linalg.inv(implied), group.pairs)
        jacobian, spread = (m[rows][group.n_thresholds :] for m in (self.jacobian, self._spread))
        used = np.flatnonzero(jacobian.any(axis=0))
        d = jacobian[:, used]
        v_d = np.vstack([times_v(d.T[some]) for some in row_blocks(len(used), len(d), 16)] or [d.T])
        of_estimates = np.vdot(v_d @ d, self.covariance[np.ix_(used, used)])
        mixed = np.vdot(v_d @ spread, self.bread[used])
        of_moments = group.sampling.trace_with(times_v, group.n_thresholds)
        return float(of_moments + (group.n - 1) * (of_estimates - 2 * mixed))


@dataclass(frozen=True)
class WlsInference:
    """The inference of a fit to one group's correlations, in the caller's parameters."""

    inference: Inference
    basis: Array  # The directions that keep the constraints.

    @property
    def covariance(self) -> Array:
        return self.basis @ self.inference.covariance @ self.basis.T

    @property
    def indices(self) -> dict[str, float]:
        return self.inference.indices


def wls_inference(
    data: OrdinalData,
    implied_correlations: Array,
    jacobian: Array,
    constraints: Array | None = None,
) -> WlsInference:
    """Return the inference for a model of the correlations, with free thresholds.

    `implied_correlations` is (items, items), or its upper triangle. `jacobian` is (pairs,
    parameters), and `constraints` the (constraints, parameters) Jacobian of equations that the
    estimates obey.
    """
    basis = np.eye(jacobian.shape[1])
    if constraints is not None and len(constraints):
        basis = kernel(constraints)
        jacobian = jacobian @ basis
    (i, j), implied = data.pairs, np.eye(len(data.matrix))
    rho = implied_correlations if implied_correlations.ndim == 1 else implied_correlations[i, j]
    implied[i, j] = implied[j, i] = rho
    residuals = np.pad(data.matrix[i, j] - rho, (data.n_thresholds, 0))
    jacobian = np.pad(jacobian, [(data.n_thresholds, 0), (0, 0)])
    return WlsInference(Inference([data], [implied], residuals, jacobian, "ignored"), basis)


def _indices(chisq: float, df: int, null: float, null_df: int, n: float) -> dict[str, float]:
    if not (null > 0 and null_df):  # With no correlation at all, there is nothing to compare with.
        null, null_df = np.nan, 1
    return chi_square_indices(chisq, df, null, null_df, n) | rmsea_interval(chisq, df, n)


def _observed(data: OrdinalData, implied: Array) -> Array:
    """Return the polychoric matrix, with no residual where a correlation is undefined."""
    matrix, (i, j) = data.matrix.copy(), data.undefined_pairs.T
    matrix[i, j] = matrix[j, i] = implied[i, j]
    return matrix


def _times_normal_weights(precision: Array, pairs: tuple[Array, ...], rows: Array) -> Array:
    """Multiply rows of correlations by V: as a symmetric matrix E, a row becomes P E P."""
    i, j = pairs
    matrices = np.zeros((len(rows), *precision.shape))
    matrices[:, i, j] = matrices[:, j, i] = rows
    return (precision @ matrices @ precision)[:, i, j]
