"""The standard normal density, and the bivariate density and distribution function."""

import numpy as np
from scipy.special import ndtr, owens_t

from factorscope.core.linalg import Array


def normal_density(x: Array) -> Array:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def bivariate_density(h: Array, k: Array, rho: Array) -> Array:
    spread = np.sqrt(1 - rho * rho)
    return normal_density(h) * normal_density((k - rho * h) / spread) / spread


def bivariate_cdf(h: Array, k: Array, rho: Array) -> Array:
    """Return P(X < h, Y < k) for finite limits and |rho| < 1 (Owen 1956)."""
    h, k = np.where(h == 0, 1e-20, h), np.where(k == 0, 1e-20, k)  # The formula divides by them.
    spread = np.sqrt(1 - rho * rho)
    wedges = owens_t(h, (k / h - rho) / spread) + owens_t(k, (h / k - rho) / spread)
    return (ndtr(h) + ndtr(k)) / 2 - wedges - np.where(h * k < 0, 0.5, 0)
