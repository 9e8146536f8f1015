"""From data and a model to a confirmatory fit."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.efa import Efa
from factorscope.analyses.observed import Observed, observe
from factorscope.analyses.options import ModelMissing, Variant
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.linalg import Array
from factorscope.core.sem.identification import first_loadings_positive, unidentified_parameters
from factorscope.core.sem.objective import fit_model, fit_to_matrix
from factorscope.core.sem.ram import Implied
from factorscope.core.sem.start import past_markers, starting_values
from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import numeric_frame
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import DataLike, Source, as_source, only_items
from factorscope.errors import DataError, check_choice, listing, plural, warn_all
from factorscope.execution.memory import require_memory
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.models.designs import QLike, checked_q
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import parse

_MAX_TO_NAME = 300  # Among more parameters, finding those that are not identified is slow.


@dataclass(frozen=True)
class CfaSpec(Spec[Cfa]):
    verb: ClassVar[str] = "cfa"

    data: Source
    model: Measurement  # With any Q, variant or orthogonality written out.
    missing: ModelMissing = "fiml"
    robust: bool = False

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, ("fiml", "listwise"))

    @property
    def sample(self) -> SampleSpec:
        return SampleSpec(self.data, "pearson", "listwise" if self.robust else self.missing)

    def arguments(self) -> dict[str, object]:
        return super().arguments() | {"model": self.model.syntax}

    def compute(self, computer: Computer) -> Cfa:
        return _fit(self, *computer(_ObservedSpec(self.sample, self.model.items)))


@dataclass(frozen=True)
class _ObservedSpec(Spec[tuple[Sample, Observed]]):
    """The likelihood of some items, which all models of those items share."""

    sample: SampleSpec
    items: tuple[str, ...]

    def compute(self, computer: Computer) -> tuple[Sample, Observed]:
        data = only_items(self.sample.data, list(self.items))
        sample = computer(replace(self.sample, data=data))
        return sample, _observe(sample)


@one_blas_thread()
@all_cores()
def _observe(sample: Sample) -> Observed:
    """Reduce a sample to its likelihood, if it has one."""
    if isinstance(sample.source, Embeddings):
        raise DataError(
            "A likelihood needs respondents, and embeddings have none. Use efa or vbfa."
        )
    if sample.n_obs is None:
        raise DataError("A fit to a matrix needs the sample size. Pass n_obs.")
    if sample.cor != "pearson":
        raise DataError(f"Maximum likelihood needs Pearson correlations, not {sample.cor} ones.")
    if len(sample.items) > 2:
        sample.check_model("The number of factors", 1, Factoring("ml"))
    return observe(sample, sample.n_obs)


@one_blas_thread()
@all_cores()
def _fit(spec: CfaSpec, sample: Sample, observed: Observed, start: Array | None = None) -> Cfa:
    """Fit an identified model."""
    model = spec.model
    if spec.robust:
        sample.need_rows("robust=True")
    cells = model.cells
    _check_count(model)
    require_memory(16 * len(cells.row) ** 2, "Free fewer parameters")
    theta = starting_values(cells, observed.covariance) if start is None else start
    _check_identified(model, theta)
    theta = past_markers(cells, observed.covariance, theta)
    if observed.has_holes:  # The fit to the saturated estimates is close, and costs nothing in n.
        theta = fit_to_matrix(cells, observed.covariance, theta).implied.theta
    best = fit_model(cells, observed.likelihood, theta, observed.mean)
    if not np.isfinite(best.point.loglik):
        raise DataError("The fixed values allow no valid covariance matrix. Free some of them.")
    signed = Implied(cells, first_loadings_positive(cells, best.implied.theta))
    return Cfa(spec, sample, observed, replace(best, implied=signed))


def _check_count(model: Measurement) -> None:
    p, count = len(model.items), model.cells.n_parameters
    moments = p * (p + 1) // 2
    if count > max(moments, _MAX_TO_NAME):
        raise DataError(
            f"The model is not identified: it has {count:,} free parameters for the {moments:,}"
            f" variances and covariances of {plural(p, 'item')}. Use fewer factors."
        )


def _check_identified(model: Measurement, theta: Array) -> None:
    involved = unidentified_parameters(model.cells, theta)
    if involved.size:
        names = [
            p
            for p, number in zip(model.parameters, model.cells.parameter, strict=True)
            if number in involved
        ]
        raise DataError(
            f"The model is not identified: the data cannot tell apart {listing(names, 10)}. "
            "Add indicators, or fix or equate some of these."
        )


def as_cfa(fit: Efa, robust: bool) -> Cfa:
    """Put an ML exploratory fit on the confirmatory likelihood, by fixing just its rotation."""
    from scipy.linalg import qr

    observed = _observe(fit.sample)
    sds = np.sqrt(observed.covariance.diagonal())
    loadings = fit.loadings.to_numpy() @ np.linalg.cholesky(fit.phi.to_numpy())
    # A QR decomposition turns the loadings to echelon form, whose zeros fix the rotation.
    turn, _, pivots = qr(loadings.T, pivoting=True)
    pattern = np.tril(np.ones(loadings.shape, dtype=int))[np.argsort(pivots)]
    names = [f"factor {j + 1}" for j in range(loadings.shape[1])]
    model = Measurement.of_q(pd.DataFrame(pattern, fit.sample.items, names), orthogonal=True)
    start = np.append((loadings @ turn * sds[:, None]).T[pattern.T == 1], fit.uniquenesses * sds**2)
    missing: ModelMissing = "listwise" if fit.sample.missing == "listwise" else "fiml"
    return _fit(CfaSpec(fit.sample.source, model, missing, robust), fit.sample, observed, start)


def as_measurement(
    model: str | QLike | Vbfa, items: list[str], orthogonal: bool = False
) -> Measurement:
    """Read syntax, a 0/1 Q or the structure that a variational fit selected."""
    if isinstance(model, str):
        return Measurement.of(parse(model, items), items, orthogonal)
    if not isinstance(model, Vbfa):
        return Measurement.of_q(checked_q(model, items, (0, 1)), orthogonal)
    return selected_structure(model, orthogonal=orthogonal)


def selected_structure(fit: Vbfa, tau: float = 0.5, orthogonal: bool = False) -> Measurement:
    """Return the loadings and residual edges that a variational fit keeps."""
    pairs = [(edge.first, edge.second) for edge in fit.residual_edges(tau).itertuples()]
    return Measurement.of_q(fit.to_q(tau), orthogonal or fit.structure != "oblique", pairs)


def cfa(
    data: DataLike,
    model: str | QLike | Vbfa,
    *,
    orthogonal: bool = False,
    variant: Variant | None = None,
    missing: ModelMissing = "fiml",
    robust: bool = False,
    n_obs: int | None = None,
) -> Cfa:
    """Fit a confirmatory factor model by maximum likelihood, with lavaan's conventions.

    Parameters
    ----------
    data
        Responses, or a correlation or covariance matrix with `n_obs`.
    model
        lavaan syntax (`=~`, `~~`, fixed values and shared labels with `*`), a 0/1 Q matrix, or
        a `vbfa` fit. A factor's variance is fixed at 1, unless one of its loadings is fixed.
    orthogonal
        Fix the factor correlations at zero.
    variant
        Fit the model's "orthogonal", "one-factor", "higher-order" or "bifactor" variant instead.
    missing
        "fiml" or "listwise".
    robust
        Add the Satorra-Bentler scaled test, its fit indices and robust SEs, on complete rows.

    Examples
    --------
    >>> import factorscope as fs
    >>> model = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
    >>> round(fs.cfa(fs.datasets.holzinger(), model).fit["chisq"], 3)
    85.306
    """
    if isinstance(data, pd.DataFrame) and isinstance(model, str) and len(data) != data.shape[1]:
        # Only the columns that the model names need be numbers.
        table = data.rename(columns=str)
        data = table[list(as_measurement(model, table.columns.tolist()).items)]
    source = _as_covariances(data, n_obs) or as_source(data, n_obs)
    structure = as_measurement(model, list(source.labels), orthogonal)
    if variant:
        structure = structure.variant(variant)
    result = Computer()(CfaSpec(source, structure, missing, robust))
    warn_all([*result.sample.cautions, *result.cautions])
    return result


def _as_covariances(data: DataLike, n_obs: int | None) -> Correlations | None:
    """Read a covariance matrix as correlations that carry their SDs."""
    if n_obs is None or isinstance(data, Source):
        return None
    frame = numeric_frame(data)
    if not is_matrix(frame) or not (np.diag(frame) > 0).all():
        return None
    if set(map(str, frame.index)) == set(frame.columns):
        frame = frame.rename(index=str).loc[frame.columns]
    sds = np.sqrt(np.diag(frame))
    return Correlations(frame / np.outer(sds, sds), n_obs, sds=dict(zip(frame, sds, strict=True)))
