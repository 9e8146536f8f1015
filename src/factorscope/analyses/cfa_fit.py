"""From data and a model to a confirmatory fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_data import ModelData, ModelDataSpec, normal_data, ordinal_data
from factorscope.analyses.cfa_estimators import NAMES, robust_estimator, settle
from factorscope.analyses.cfa_group_data import GroupData, GroupDataSpec
from factorscope.analyses.cfa_groups import GroupCfa
from factorscope.analyses.efa import Efa
from factorscope.analyses.observed import observe
from factorscope.analyses.options import Cor, Estimator, ModelMissing, Variant
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.core.linalg import Array
from factorscope.core.sem.fitted import Fitted
from factorscope.core.sem.identification import unidentified_parameters
from factorscope.core.sem.ml import NormalData, fit_ml
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.structure import Structure
from factorscope.core.sem.wls import fit_wls
from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import Dataset, numeric_frame
from factorscope.data.source import DataLike, GroupLike, Source, as_source, with_groups
from factorscope.errors import DataError, listing, plural, warn_all
from factorscope.execution.memory import require_memory
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.models.designs import QLike, checked_q
from factorscope.models.group_scales import group_model
from factorscope.models.groups import checked_equal
from factorscope.models.measurement import Measurement
from factorscope.models.numbering import parameter_numbers, structure_of
from factorscope.models.syntax import parse

_MAX_TO_NAME = 300  # Among more parameters, finding those that are not identified is slow.


@dataclass(frozen=True)
class CfaSpec(Spec[Cfa]):
    """It records the estimator and the treatment of holes in force, never "auto" or None."""

    verb: ClassVar[str] = "cfa"

    data: Source
    model: Measurement  # With any Q, variant or orthogonality written out.
    missing: ModelMissing | None = None
    estimator: Estimator = "auto"
    by: str | None = None  # A column of the data's `extra`.
    equal: tuple[str, ...] = ()
    free: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        estimator, missing = settle(self.data, self.model, self.estimator, self.missing)
        equal = checked_equal(self.equal, is_ordinal=estimator == "wlsmv")
        if self.by is None and (equal or self.free):
            raise DataError("equal and free are about groups. Name the groups with by=.")
        vars(self).update(estimator=estimator, missing=missing, equal=equal)

    @property
    def sample(self) -> SampleSpec:
        cor: Cor = "polychoric" if self.estimator == "wlsmv" else "pearson"
        return SampleSpec(self.data, cor, self.missing or "fiml")

    def arguments(self) -> dict[str, object]:
        given = super().arguments() | {"model": self.model.syntax}
        unused = [name for name in ("by", "equal", "free") if given[name] in (None, ())]
        return {name: value for name, value in given.items() if name not in unused}

    def compute(self, computer: Computer) -> Cfa:
        model, is_ordinal = self.model, self.estimator == "wlsmv"
        shared = self.data, model.items, model.covariates, self.sample.missing, is_ordinal
        if self.by is None:
            return fit_cfa(self, computer(ModelDataSpec(*shared)))
        return fit_cfa(self, computer(GroupDataSpec(*shared, self.by)))


@one_blas_thread()
@all_cores()
def fit_cfa(spec: CfaSpec, data: ModelData, start: Array | None = None) -> Cfa:
    """Fit an identified model. `start` may give the values of its free cells."""
    model, statistics = spec.model, data.statistics
    if spec.estimator != "ml":
        data.sample.need_rows(f"The robust estimator {NAMES[spec.estimator]}")
    if model.rows("~1") and data.sample.rows is None:
        raise DataError("Intercepts need responses, and a matrix has no means.")
    _check_count(model)
    require_memory(16 * len(model.parameters) ** 2, "Free fewer parameters")
    if spec.estimator == "mlr" and data.sample.rows and not data.sample.rows.is_complete:
        # The robust test under FIML needs the saturated model's information.
        n_moments = len(model.items) * (len(model.items) + 3) // 2
        require_memory(10 * n_moments**2, 'Use fewer items, or estimator="ml"')
    if isinstance(data, GroupData):
        return _fit_groups(spec, data)
    fitted: Fitted
    if isinstance(statistics, OrdinalData):
        counts = map(len, statistics.thresholds)
        model = model.with_thresholds(dict(zip(model.items, counts, strict=True)))
        if start is not None:
            start = np.concatenate([start, *statistics.thresholds])
        fitted = fit_wls(_identified_structure(model, [statistics]), [statistics], start)
    else:
        if data.has_holes or model.rows("~1"):
            model = model.with_intercepts()
            if start is not None:
                start = np.append(start, statistics.mean)
        fitted = _fit_normal(spec, model, [statistics], start)
    return Cfa(spec, data, model, fitted)


def _fit_groups(spec: CfaSpec, data: GroupData) -> GroupCfa:
    every = [part.statistics for part in data.parts]
    ordinal = [own for own in every if isinstance(own, OrdinalData)]
    counts = None
    if ordinal:
        counts = dict(zip(spec.model.items, map(len, ordinal[0].thresholds), strict=True))
    model = group_model(spec.model, len(every), spec.equal, spec.free, counts)
    n_rows = len(model.parameters)
    n_moments = sum(len(own.moments) for own in ordinal)
    require_memory(n_rows * (8 * n_rows + 4 * n_moments), "Use fewer groups or items")
    fitted: Fitted
    if ordinal:
        fitted = fit_wls(_identified_structure(model, ordinal), ordinal)
    else:
        fitted = _fit_normal(spec, model, [own for own in every if isinstance(own, NormalData)])
    return GroupCfa(spec, data, model, fitted)


def _fit_normal(
    spec: CfaSpec, model: Measurement, data: list[NormalData], start: Array | None = None
) -> Fitted:
    assert spec.estimator in ("ml", "mlm", "mlr")
    fitted = fit_ml(_identified_structure(model, data), data, spec.estimator, start)
    if not fitted.is_possible:
        raise DataError("The fixed values allow no valid covariance matrix. Free some of them.")
    return fitted


def _check_count(model: Measurement) -> None:
    p, count = len(model.items), parameter_numbers(model).max() + 1
    moments = p * (p + 1) // 2 + p * len(model.covariates)
    if count > max(moments, _MAX_TO_NAME):
        raise DataError(
            f"The model is not identified: it has {count:,} free parameters for the {moments:,}"
            f" variances and covariances of {plural(p, 'item')}. Use fewer factors."
        )


def _identified_structure(
    model: Measurement, data: Sequence[NormalData | OrdinalData]
) -> Structure:
    """Return the model in numbers, or name the parameters that these data cannot determine."""
    is_delta = isinstance(data[0], OrdinalData) and len(data) == 1
    structure = structure_of(model, unit_variances=is_delta)
    covariances = [own.matrix if isinstance(own, OrdinalData) else own.covariance for own in data]
    together = [own.together for own in data if isinstance(own, NormalData)]
    involved = unidentified_parameters(structure, covariances, together or None)
    if involved.size:
        rows = zip(model.parameters, parameter_numbers(model, is_delta), strict=True)
        names = list(dict.fromkeys(str(p) for p, number in rows if number in involved))
        why = "" if np.all(together) else " Some items were never observed together."
        raise DataError(
            f"The model is not identified: the data cannot tell apart {listing(names, 10)}.{why} "
            "Add indicators, or fix or equate some of these."
        )
    return structure


def as_cfa(fit: Efa, estimator: Estimator) -> Cfa:
    """Refit an ML or WLSMV exploratory fit as a confirmatory one, by fixing just its rotation."""
    from scipy.linalg import qr

    loadings = fit.loadings.to_numpy() @ np.linalg.cholesky(fit.phi.to_numpy())
    # A QR decomposition turns the loadings to echelon form, whose zeros fix the rotation.
    turn, _, pivots = qr(loadings.T, pivoting=True)
    pattern = np.tril(np.ones(loadings.shape, dtype=int))[np.argsort(pivots)]
    names = [f"factor {j + 1}" for j in range(loadings.shape[1])]
    model = Measurement.of_q(pd.DataFrame(pattern, fit.sample.items, names), orthogonal=True)
    echelon = loadings @ turn
    missing: ModelMissing | None = "listwise" if fit.sample.missing == "listwise" else None
    if estimator == "wlsmv":
        data, start = ordinal_data(fit.sample), echelon.T[pattern.T == 1]
    else:
        data = normal_data(fit.sample)
        sds = observe(fit.sample, fit.sample.n_obs or 0).answer_sds
        start = np.append((echelon * sds[:, None]).T[pattern.T == 1], fit.uniquenesses * sds**2)
    return fit_cfa(CfaSpec(fit.sample.source, model, missing, estimator), data, start)


def as_measurement(
    model: str | QLike | Vbfa,
    items: list[str],
    covariates: Iterable[str] = (),
    orthogonal: bool = False,
) -> Measurement:
    """Read syntax, a 0/1 Q or the structure that a variational fit selected.

    `covariates` are the other columns, which syntax may use as predictors.
    """
    if isinstance(model, str):
        parameters = parse(model, items, covariates)
        if not any(p.op == "=~" for p in parameters) and any(p.op == "~" for p in parameters):
            raise DataError("The model has no factor. Add one, such as: visual =~ x1 + x2 + x3")
        return Measurement.of(parameters, items, orthogonal)
    if isinstance(model, Vbfa):
        return selected_structure(model, orthogonal=orthogonal)
    q = checked_q(model, items)
    if (q == -1).any(axis=None):
        raise DataError(
            "This Q leaves some loadings to the data (code -1), and cfa needs each to be free (1)"
            ' or zero (0). Pass to_q(design="simple"), or let fs.vbfa(data, q) decide and pass'
            " its fit."
        )
    return Measurement.of_q(q, orthogonal)


def selected_structure(fit: Vbfa, tau: float = 0.5, orthogonal: bool = False) -> Measurement:
    """Return the loadings and residual edges that a variational fit keeps."""
    pairs = [(edge.first, edge.second) for edge in fit.residual_edges(tau).itertuples()]
    return Measurement.of_q(fit.to_q(tau), orthogonal or fit.structure != "oblique", pairs)


def cfa(
    data: DataLike,
    model: str | QLike | Vbfa,
    *,
    by: GroupLike | None = None,
    equal: str | Iterable[str] = (),
    free: str | Iterable[str] = (),
    estimator: Estimator = "auto",
    missing: ModelMissing | None = None,
    orthogonal: bool = False,
    variant: Variant | None = None,
    robust: bool = False,
    n_obs: int | None = None,
) -> Cfa:
    """Fit a confirmatory factor model, with lavaan's conventions.

    Parameters
    ----------
    data
        Responses, or a correlation or covariance matrix with `n_obs`.
    model
        lavaan syntax (`=~`, `~~`, `~`, fixed values and shared labels with `*`), a 0/1 Q
        matrix, or a `vbfa` fit. A factor's variance is fixed at 1, unless one of its loadings is
        fixed. A predictor may be a factor, a column of the table or a column of `Dataset.extra`.
    by
        Fit the model in each of several groups: a column of the table or of `Dataset.extra`, or
        one value per row. The reference is the lowest number, or the label that appears first.
    equal
        What the groups share: "loadings", "intercepts", "thresholds", "residuals", or another of
        lavaan's `group.equal` words. Later groups' variances and means are freed to match.
    free
        Exceptions to `equal`, such as "x3~1", "visual=~x2", "x1~~x1" or "x1|t1".
    estimator
        "ml"; "mlm" or "mlr", which are robust to non-normal items; or "wlsmv", for binary and
        ordinal items. "auto" is WLSMV for responses in which no item has more than four
        categories, unless the model has regressions or `missing` is "fiml", and otherwise ML.
    missing
        "fiml" (the default for ML and MLR), "pairwise" (for WLSMV) or "listwise" (for MLM, and
        possible with all).
    orthogonal
        Fix the factor correlations at zero.
    variant
        Fit the model's "orthogonal", "one-factor", "higher-order" or "bifactor" variant instead.
    robust
        Use MLM: the Satorra-Bentler test and robust SEs, on complete rows. With
        `missing="fiml"`, use MLR.

    Returns
    -------
    Cfa
        The estimates in `parameters`, the test and indices in `fit`, and `reliability`. Check
        `status` first.

    Examples
    --------
    >>> import factorscope as fs
    >>> model = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
    >>> round(fs.cfa(fs.datasets.holzinger(), model).fit["chisq"], 3)
    85.306
    """
    source, structure, column = read_call(data, model, by, orthogonal, n_obs)
    if variant:
        structure = structure.variant(variant)
    if robust:
        estimator = robust_estimator(estimator, missing)
    result = Computer()(
        CfaSpec(source, structure, missing, estimator, column, as_texts(equal), as_texts(free))
    )
    warn_all(result.cautions)
    return result


def read_call(
    data: DataLike,
    model: str | QLike | Vbfa,
    by: GroupLike | None = None,
    orthogonal: bool = False,
    n_obs: int | None = None,
) -> tuple[Source, Measurement, str | None]:
    """Return the data, the model and the name of any column of groups, as a spec takes them."""
    if isinstance(data, pd.DataFrame) and isinstance(model, str) and len(data) != data.shape[1]:
        # Only the columns that the model names need be numbers.
        table = data.rename(columns=str)
        data = _as_dataset(table, as_measurement(model, table.columns.tolist()), by)
    column = None
    if by is not None:
        data, [column] = with_groups(data, by=by)
        if column is None:
            raise DataError("Groups need respondents, and these data have none. Use the responses.")
    source = _as_covariances(data, n_obs) or as_source(data, n_obs)
    others = list(map(str, source.extra.columns)) if isinstance(source, Dataset) else []
    return source, as_measurement(model, list(source.labels), others, orthogonal), column


def as_texts(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return one text, or several, as a tuple."""
    return (given,) if isinstance(given, str) else tuple(map(str, given or ()))


def _as_dataset(table: pd.DataFrame, model: Measurement, by: GroupLike | None) -> Dataset:
    others = list(model.covariates)
    if isinstance(by, str) and by not in model.observed:
        # If there is no such column, all the others stay, so that the message can name them.
        others += [by] if by in table else [n for n in table if n not in model.observed]
    return Dataset(table[list(model.items)], extra=table[others])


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
