"""How far an implied matrix is from an observed one."""

import numpy as np
from scipy.special import chdtrc, chndtr, chndtrinc

from factorscope.core.linalg import Array


def discrepancy(observed: Array, implied: Array) -> float:
    """Return the normal-theory fit function F."""
    ratio = np.linalg.solve(implied, observed)
    return max(float(np.trace(ratio) - np.linalg.slogdet(ratio).logabsdet - len(ratio)), 0.0)


def srmr(observed: Array, implied: Array) -> float:
    """Return the root mean square standardised residual, the diagonal included."""
    sd = np.sqrt(observed.diagonal())
    squares = ((observed - implied) / np.outer(sd, sd)) ** 2
    return float(np.sqrt((squares.sum() + squares.trace()) / (len(sd) * (len(sd) + 1))))


def chi_square_indices(
    chisq: float, df: float, null: float, null_df: float, n: float
) -> dict[str, float]:
    """Return p, RMSEA, CFI and TLI from a model's test and the independence model's."""
    excess = max(chisq - df, 0)
    worst = max(null - null_df, excess)
    return {
        "chisq": chisq,
        "df": df,
        "p": float(chdtrc(df, chisq)) if df > 0 else np.nan,
        "rmsea": float(np.sqrt(excess / (df * n))) if df > 0 else 0.0,
        "cfi": 1.0 if worst <= 0 else 1 - excess / worst,
        "tli": (null / null_df - chisq / df) / (null / null_df - 1) if df > 0 else 1.0,
    }


def rmsea_interval(chisq: float, df: float, n: float) -> dict[str, float]:
    """Return the ends of the 90% interval of the RMSEA."""

    def end(share: float) -> float:
        if np.isnan(chisq + df):
            return np.nan
        if not (df > 0 and chndtr(chisq, df, 0) > share):
            return 0.0
        return float(np.sqrt(chndtrinc(chisq, df, share) / (df * n)))

    return {"rmsea_lo": end(0.95), "rmsea_hi": end(0.05)}


def scaled_indices(
    chisq: float,
    df: float,
    scaling: float,
    null: float,
    null_df: float,
    null_scaling: float,
    n: float,
) -> dict[str, float]:
    """Return the mean-scaled test, with two corrections of RMSEA, CFI and TLI.

    `_scaled` puts the scaled statistics into the usual formulas. `_robust` estimates the same
    population values as the usual indices (Brosseau-Liard and Savalei 2012, 2014).
    """
    scaled = chi_square_indices(chisq / scaling, df, null / null_scaling, null_df, n)
    scaled |= rmsea_interval(chisq, scaling * df, n)
    # A true model's statistic has the mean scaling * df, so only the rest is misfit.
    shifted, null_shifted = chisq - (scaling - 1) * df, null - (null_scaling - 1) * null_df
    usual = chi_square_indices(shifted, df, null_shifted, null_df, n)
    robust = {key: usual[key] for key in ("rmsea", "cfi", "tli")}
    for key, end in rmsea_interval(chisq / scaling, df, n).items():
        robust[key] = end * scaling**0.5
    return {
        "scaling": scaling,
        **{f"{key}_scaled": value for key, value in scaled.items()},
        **{f"{key}_robust": value for key, value in robust.items()},
    }


def efa_df(p: int, k: int) -> int:
    """Return the degrees of freedom of k common factors of p items."""
    return ((p - k) ** 2 - p - k) // 2


def efa_indices(observed: Array, implied: Array, k: int, n: float) -> dict[str, float]:
    """Return the indices of an exploratory fit, with Bartlett's multiplier."""
    p = len(observed)
    multiplier = n - 1 - (2 * p + 5) / 6 - 2 * k / 3
    chisq, null = (multiplier * discrepancy(observed, model) for model in (implied, np.eye(p)))
    return chi_square_indices(chisq, efa_df(p, k), null, p * (p - 1) // 2, n - 1)


def likelihood_indices(loglik: float, n_params: float, n: float) -> dict[str, float]:
    """Return the log-likelihood with its information criteria."""
    penalties = {"aic": 2 * n_params, "bic": float(np.log(n)) * n_params}
    criteria = {name: penalty - 2 * loglik for name, penalty in penalties.items()}
    return {"loglik": loglik, **criteria, "n_params": n_params}


def normal_loglik(observed: Array, implied: Array, n: float) -> float:
    """Return the log-likelihood of n normal cases with this covariance about their mean."""
    misfit = np.linalg.slogdet(implied).logabsdet + np.trace(np.linalg.solve(implied, observed))
    return float(-n / 2 * (len(observed) * np.log(2 * np.pi) + misfit))
