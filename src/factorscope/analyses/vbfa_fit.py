"""From data and a design to a variational fit."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.options import (
    ModelMissing,
)
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.analyses.vbfa_data import reduce_sample
from factorscope.core.variational.fitting import Variational
from factorscope.core.variational.updates import Dependence, Design
from factorscope.data.source import DataLike, Source, as_source
from factorscope.errors import (
    DataError,
    check_choice,
    check_share,
    check_whole,
    warn_all,
)
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.models.codes import Codes
from factorscope.models.designs import QLike, checked_q, checked_qe


@dataclass(frozen=True)
class Tuning:
    """The priors and the stopping rule. `vbfa` says what each is."""

    v0: tuple[float, ...] = (0.01, 0.005, 0.002, 0.001)
    x0: tuple[float, ...] = (0.1, 0.325, 0.55, 0.775, 1.0)
    x1: float = 0.01
    diagonal_penalty: float | None = None
    tau_prior: tuple[float, ...] | None = None
    tol: float = 1e-6
    max_iter: int = 10_000

    def __post_init__(self) -> None:
        """Check each value, and freeze a path that came as a list or as one number."""
        slab = _path("x1", self.x1)[0]
        vars(self).update(
            v0=_path("v0", self.v0, below=1),
            x0=_path("x0", self.x0, slab),
            x1=slab,
            tau_prior=None if self.tau_prior is None else _path("tau_prior", self.tau_prior),
            tol=_path("tol", self.tol)[0],
            max_iter=check_whole("max_iter", self.max_iter, 1),
        )
        if self.tau_prior is not None and len(self.tau_prior) != 2:
            raise DataError(f"tau_prior must be two numbers; got {self.tau_prior!r}.")
        if self.diagonal_penalty is not None:
            check_share("diagonal_penalty", self.diagonal_penalty)

    def changes(self) -> dict[str, object]:
        """Return the values that are not the defaults."""
        defaults = asdict(Tuning())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}


@dataclass(frozen=True)
class VbfaSpec(Spec[Vbfa]):
    verb: ClassVar[str] = "vbfa"

    data: Source
    q: Codes  # In the order of the items, and without the general factor.
    missing: ModelMissing = "fiml"
    orthogonal: bool = False
    bifactor: bool = False
    ld: bool = False
    qe: Codes | None = None  # None leaves every pair to the data.
    tuning: Tuning = field(default_factory=Tuning)
    flip: tuple[str, ...] = ()  # The factors that point against their anchors.

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, ("fiml", "listwise"))
        if self.bifactor and "general" in self.q.columns:
            raise DataError("bifactor adds the column 'general' itself; leave it out of q.")
        if self.qe is not None and not self.ld:
            raise DataError("qe applies only with local dependence. Pass ld=True as well.")
        for factor in self.flip:
            check_choice("A factor in flip", factor, self.q.columns)

    @property
    def sample(self) -> SampleSpec:
        """The rows to use. The fit estimates any holes itself."""
        return SampleSpec(
            self.data, "pearson", "pairwise" if self.missing == "fiml" else "listwise"
        )

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        del given["tuning"], given["flip"]
        if self.flip:
            given["flip"] = list(self.flip)
        return given | self.tuning.changes()

    def full_q(self) -> pd.DataFrame:
        q = self.q.table()
        if self.bifactor:
            q.insert(0, "general", 1)
        return q

    def full_qe(self) -> pd.DataFrame | None:
        if self.qe is not None:
            return self.qe.table()
        items = pd.Index(self.q.items, name="item")
        return pd.DataFrame(-1, items, list(items)) if self.ld else None

    @one_blas_thread()
    @all_cores()
    def compute(self, computer: Computer) -> Vbfa:
        if self.flip:
            return self._flipped(computer(replace(self, flip=())))
        sample, tuning = computer(self.sample), self.tuning
        q = checked_q(self.full_q(), sample.items.tolist())
        if sample.n_obs is None:
            raise DataError("A fit to a correlation matrix needs the sample size. Pass n_obs.")
        sample.check_k("The number of factors", q.shape[1])
        observed = reduce_sample(sample, sample.n_obs)
        design = Design(q.to_numpy(), self.orthogonal or self.bifactor)
        model = Variational(observed.moments, design, self._dependence(), tuning.tol)
        posterior = model.fit(tuning.v0, tuning.max_iter)
        return Vbfa(self, sample, posterior, observed)

    def _flipped(self, fit: Vbfa) -> Vbfa:
        sign, fitted = np.where(fit.q.columns.isin(self.flip), -1.0, 1.0), fit.posterior
        posterior = replace(
            fitted,
            loadings=fitted.loadings * sign,
            scorer=fitted.scorer * sign,
            phi=fitted.phi * np.outer(sign, sign),
        )
        return Vbfa(self, fit.sample, posterior, fit.observed)

    def _dependence(self) -> Dependence | None:
        qe, tuning = self.full_qe(), self.tuning
        if qe is None:
            return None
        penalty = tuning.x1 if tuning.diagonal_penalty is None else tuning.diagonal_penalty
        a, b = tuning.tau_prior or (1, len(qe))
        return Dependence(qe.to_numpy(), tuning.x0, tuning.x1, penalty, (a, b))


def _path(
    name: str, given: float | Sequence[float], above: float = 0.0, below: float = np.inf
) -> tuple[float, ...]:
    path = np.atleast_1d(given)
    if path.dtype.kind not in "if" or not path.size or not ((path > above) & (path < below)).all():
        limit = f" and below {below:g}" if np.isfinite(below) else ""
        raise DataError(f"{name} must hold numbers above {above:g}{limit}; got {given!r}.")
    return tuple(path.astype(float).tolist())


def design_spec(
    data: Source,
    q: pd.DataFrame,
    missing: ModelMissing,
    *,
    orthogonal: bool = False,
    bifactor: bool = False,
    ld: bool = False,
    qe: QLike | None = None,
    flip: Sequence[str] | str = (),
    **tuning: Any,
) -> VbfaSpec:
    """Record a checked Q and the options of `vbfa`."""
    pairs = None if qe is None else Codes.of(checked_qe(qe, q.index.tolist()))
    flipped = (flip,) if isinstance(flip, str) else tuple(flip)
    return VbfaSpec(
        data, Codes.of(q), missing, orthogonal, bifactor, ld, pairs, Tuning(**tuning), flipped
    )


def vbfa(
    data: DataLike,
    q: QLike,
    *,
    missing: ModelMissing = "fiml",
    n_obs: int | None = None,
    **options: Any,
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
        `flip` names the factors that are to point against their anchors.

    Returns
    -------
    Vbfa
        The `loadings`, their posterior inclusion probabilities in `pip`, and the factors'
        correlations in `phi`. Check `status` first.

    Examples
    --------
    >>> import factorscope as fs
    >>> data = fs.simulate(n_factors=2)
    >>> q = fs.q_from_anchors(data, {"A": ["y1", "y2"], "B": ["y7", "y8"]})
    >>> int(fs.vbfa(data, q).to_q().sum().sum())
    12
    """
    source = as_source(data, n_obs)
    result = Computer()(design_spec(source, checked_q(q, list(source.labels)), missing, **options))
    warn_all(result.cautions)
    return result
