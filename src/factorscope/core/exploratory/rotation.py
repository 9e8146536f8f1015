"""Every rotation, as an object that gives its transform and the constraints that it imposes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from factorscope.core.descent import descend
from factorscope.core.exploratory import criteria
from factorscope.core.exploratory.varimax import fixed_starts, varimax, varimax_r
from factorscope.core.linalg import Array, diagonal, signs

_COMPLEX_STEP = 1e-20


@dataclass(frozen=True, eq=False, kw_only=True)
class Rotator(ABC):
    """Turns uncorrelated factors A into the pattern L = A T, with Phi = inverse(T'T)."""

    oblique: bool = False
    criterion: criteria.Criterion | None = None  # Without one there are no constraints.
    kept_first: int = 0  # How many factors keep their place; the rest are ordered by variance.

    @abstractmethod
    def transform(self, unrotated: Array, n_starts: int) -> tuple[Array, Array]:
        """Return T for (fits, items, factors) loadings, and whether each fit converged."""

    def poles(self, loadings: Array) -> Array:
        """Return the (fits, 1, factors) signs that turn each factor the usual way."""
        return signs(loadings.sum(axis=1, keepdims=True))

    def constraints(self, loadings: Array, phi: Array) -> tuple[Array, Array]:
        """Return the derivatives in L and in Phi of the k * k equations that fix one solution.

        With G the criterion's gradient, the equations (Archer and Jennrich 1973; Jennrich 1973)
        are: if oblique, M = L'G inverse(Phi) is diagonal and Phi has a unit diagonal; if
        orthogonal, M is symmetric and Phi is the identity. The shapes are (k * k, items, k) and
        (k * k, k, k).
        """
        assert self.criterion is not None
        p, k = loadings.shape
        cells = np.eye(k * k).reshape(k, k, k, k)  # cells[r, s] picks out the entry (r, s).
        if self.oblique:
            of_m, of_phi = cells[~np.eye(k, dtype=bool)], cells[np.diag_indices(k)]
        else:
            of_m, of_phi = (cells - cells.mT)[np.triu_indices(k, 1)], cells[np.triu_indices(k)]
        precision = np.linalg.inv(phi)
        gradient = self.criterion(loadings[None])[1][0]
        # M moves with L directly, and through G by the criterion's second derivatives.
        stepped = loadings + 1j * _COMPLEX_STEP * (loadings @ of_m @ precision)
        through_gradient = self.criterion(stepped)[1].imag / _COMPLEX_STEP
        in_loadings = gradient @ precision @ of_m.mT + through_gradient
        in_phi = -(loadings.T @ gradient @ precision).T @ of_m @ precision
        return (
            np.concatenate([in_loadings, np.zeros((len(of_phi), p, k))]),
            np.concatenate([in_phi, of_phi]),
        )


class Unrotated(Rotator):
    def transform(self, unrotated: Array, n_starts: int) -> tuple[Array, Array]:
        n_fits, _, k = unrotated.shape
        return np.broadcast_to(np.eye(k), (n_fits, k, k)), np.ones(n_fits, dtype=bool)


@dataclass(frozen=True, eq=False, kw_only=True)
class Varimax(Rotator):
    solver: Callable[[Array, int], tuple[Array, Array]] = varimax

    def transform(self, unrotated: Array, n_starts: int) -> tuple[Array, Array]:
        loadings, converged = self.solver(unrotated, n_starts)
        cross = unrotated.mT @ unrotated + 1e-30 * np.eye(unrotated.shape[2])
        return np.linalg.solve(cross, unrotated.mT @ loadings), converged


class Promax(Varimax):
    def transform(self, unrotated: Array, n_starts: int) -> tuple[Array, Array]:
        orthogonal, converged = super().transform(unrotated, n_starts)
        loadings = unrotated @ orthogonal
        sharpening = np.linalg.pinv(loadings) @ (loadings * np.abs(loadings) ** 3)
        scale = np.sqrt(diagonal(np.linalg.pinv(sharpening.mT @ sharpening, 1e-30)))
        return orthogonal @ (sharpening * scale[:, None]), converged


class GradientProjection(Rotator):
    """Minimises its criterion from several starts (Jennrich 2001, 2002)."""

    def transform(self, unrotated: Array, n_starts: int) -> tuple[Array, Array]:
        n_fits, _, k = unrotated.shape
        fits = np.arange(n_fits)
        starts = self._starts(unrotated, n_starts).reshape(-1, k, k)
        evaluate = partial(self._evaluate, unrotated, fits.repeat(n_starts))
        tried, loss, _ = descend(evaluate, starts, 1e-3, self._retract)
        best = tried[fits * n_starts + loss.reshape(n_fits, n_starts).argmin(axis=1)]
        evaluate = partial(self._evaluate, unrotated, fits)
        axes, _, converged = descend(evaluate, best, 1e-7, self._retract)
        return np.linalg.inv(axes).mT if self.oblique else axes, converged

    def _starts(self, unrotated: Array, n_starts: int) -> Array:
        n_fits, _, k = unrotated.shape
        return np.tile(fixed_starts(k, n_starts), (n_fits, 1, 1, 1))

    def _evaluate(
        self, unrotated: Array, owners: Array, problems: Array, axes: Array
    ) -> tuple[Array, Array]:
        assert self.criterion is not None
        a = unrotated[owners[problems]]
        if self.oblique:
            inverse = np.linalg.inv(axes)
            loadings = a @ inverse.mT
            loss, slope = self.criterion(loadings)
            gradient = -(loadings.mT @ slope @ inverse).mT
            return loss, gradient - axes * np.einsum("bij,bij->bj", axes, gradient)[:, None]
        loss, slope = self.criterion(a @ axes)
        gradient = a.mT @ slope
        return loss, (gradient - axes @ gradient.mT @ axes) / 2

    def _retract(self, axes: Array) -> Array:
        if self.oblique:
            return axes / np.sqrt(np.einsum("bij,bij->bj", axes, axes))[:, None]
        return axes @ np.linalg.inv(np.linalg.cholesky(axes.mT @ axes)).mT


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(GradientProjection):
    """Oblique rotation towards the zeros of a Q matrix (Browne 2001), in the order of Q."""

    q: Array

    @classmethod
    def of(cls, q: Array) -> "Target":
        criterion = partial(criteria.target, zeros=q == 0)
        return cls(oblique=True, criterion=criterion, kept_first=q.shape[1], q=q)

    def poles(self, loadings: Array) -> Array:
        """Point each factor towards the items that Q gives it, or else those left open."""
        own = np.where((self.q == 1).any(axis=0), self.q == 1, self.q != 0)
        return super().poles(loadings * own)

    def _starts(self, unrotated: Array, n_starts: int) -> Array:
        """Also start from the direction in which each factor's zero cells are smallest."""
        at_zeros = unrotated[:, None] * (self.q == 0).T[..., None]
        directions = np.linalg.eigh(at_zeros.mT @ at_zeros).eigenvectors[..., 0]
        distinct = np.linalg.cond(directions) < 1e6
        starts = super()._starts(unrotated, n_starts)
        starts[distinct, 0] = self._retract(np.linalg.inv(directions[distinct]))
        return starts


# The rotations that need no argument. "target" is made from its Q matrix by `Target.of`.
ROTATE: dict[str, Rotator] = {
    "none": Unrotated(),
    "varimax": Varimax(criterion=criteria.normal_varimax),
    "varimax-r": Varimax(
        criterion=criteria.normal_varimax, solver=lambda loadings, _: varimax_r(loadings)
    ),
    "quartimax": GradientProjection(criterion=criteria.quartimax),
    "oblimin": GradientProjection(criterion=criteria.quartimin, oblique=True),
    "geomin": GradientProjection(criterion=criteria.geomin, oblique=True),
    "promax": Promax(oblique=True),
    "bifactor": GradientProjection(criterion=partial(criteria.quartimin, first=1), kept_first=1),
}
OBLIQUE = (*(name for name, rotator in ROTATE.items() if rotator.oblique), "target")
