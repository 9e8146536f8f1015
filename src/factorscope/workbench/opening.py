"""Open a result's own panel, with the settings that gave the result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import traitlets

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import selected_structure
from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.item_check import ItemCheck
from factorscope.analyses.model_comparison import Comparison
from factorscope.analyses.pefa import Pefa
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability
from factorscope.analyses.result import Result
from factorscope.analyses.retention import Retention
from factorscope.analyses.retention_profile import ComparisonProfile
from factorscope.analyses.sample import Sample
from factorscope.analyses.stability import Stability
from factorscope.analyses.vbfa import Vbfa
from factorscope.data.dataset import Dataset
from factorscope.workbench.bench import Workbench


def explore_result(result: Result) -> Workbench:
    """Return a workbench with only the panel that shows this kind of result."""
    if isinstance(result, Stability):
        return _OneStability(result)
    panel, settings = _OPENERS[type(result)]
    return Workbench(panels=[panel], **settings(result))


class _OneStability(Workbench):
    """The Subjects panel on a finished result, whose rotation and anchors no setting holds."""

    subject_factor = traitlets.Unicode(help="The factor whose subjects are shown.")

    def __init__(self, result: Stability) -> None:
        self._result = result
        settings = _sample(result.study.reference.sample)
        super().__init__(panels=["Subjects"], subject_factor=result.factors[0], **settings)
        self.widget.add_class("fs-finished")

    @property
    def stability(self) -> Stability:
        return self._result

    def stability_so_far(self) -> Stability:
        return self._result

    @property
    def factor_titles(self) -> dict[str, str]:
        return {f: self._result.study.reference.names.get(f, f) for f in self._result.factors}


def _sample(sample: Sample) -> dict[str, Any]:
    return {"data": sample.source, "cor": sample.cor, "missing": sample.missing}


def _hierarchy(result: Hierarchy) -> dict[str, Any]:
    fit = {"k_range": (1, result.k_max), "names": result.names, **vars(result.model)}
    return _sample(result.sample) | fit


def _pruning(result: Pruning) -> dict[str, Any]:
    rule = {"redundancy": result.threshold, "criterion": result.criterion, "manual": result.manual}
    return _hierarchy(result.hierarchy) | rule


def _comparability(result: Comparability) -> dict[str, Any]:
    settings = _hierarchy(result.hierarchy) | {"seed": result.seed}
    if (groups := result.groups) is None:
        return settings | {"n_splits": result.n_splits}
    data = _with_column(result.hierarchy.sample, groups.name, groups.values)
    return settings | {"data": data, "by": groups.name}


def _intervals(result: EdgeIntervals) -> dict[str, Any]:
    design = {"n_boot": result.n_boot, "conf": result.conf, "seed": result.seed}
    return (
        _hierarchy(result.hierarchy) | design | {"bootstrap": True, "redundancy": result.threshold}
    )


def _efa(result: Efa) -> dict[str, Any]:
    fit = {"method": result.model.method, "efa_rotation": result.model.rotation}
    return _sample(result.sample) | fit | {"k_range": (1, len(result.factors))}


def _retention(result: Retention) -> dict[str, Any]:
    design = {"criteria": result.criteria, "retention_k": result.k_max, "seed": result.seed}
    return (
        _sample(result.sample)
        | design
        | ({} if result.nulls is None else {"n_iter": len(result.nulls)})
    )


def _profile(result: ComparisonProfile) -> dict[str, Any]:
    return _sample(result.sample) | {
        "criteria": "cd",
        "retention_k": len(result.table),
        "seed": result.seed,
    }


def _items(result: ItemCheck) -> dict[str, Any]:
    return (_sample(result.sample) if result.sample else {}) | {"data": result.source}


def _vbfa(result: Vbfa) -> dict[str, Any]:
    q = result.q.iloc[:, 1:] if result.structure == "bifactor" else result.q
    design = {"q": q, "structure": result.structure, "ld": result.qe is not None, "qe": result.qe}
    return _sample(result.sample) | design


def _models(fits: Mapping[str, Any]) -> dict[str, Any]:
    name, first = next(iter(fits.items()))
    models = {
        key: (fit.model if isinstance(fit, Cfa) else selected_structure(fit)).syntax
        for key, fit in fits.items()
    }
    chosen = {"models": models, "selected_model": name, "robust": getattr(first, "robust", False)}
    return _sample(first.sample) | chosen


def _with_column(sample: Sample, name: str, values: Any) -> Dataset:
    """The workbench names its groups by column, so values given as an array become one."""
    source = sample.source
    assert isinstance(source, Dataset) and sample.rows is not None
    if name in source.extra and source.extra[name][sample.rows.used].tolist() == list(values):
        return source
    column = np.full(len(source.extra), None, dtype=object)
    column[sample.rows.used] = values
    return replace(source, extra=source.extra.assign(**{name: column}))


_OPENERS: dict[type, tuple[str, Any]] = {
    Hierarchy: ("Hierarchy", _hierarchy),
    Pruning: ("Hierarchy", _pruning),
    Comparability: ("Replication", _comparability),
    EdgeIntervals: ("Hierarchy", _intervals),
    Vbfa: ("Design", _vbfa),
    Pefa: ("Design", lambda result: _vbfa(result.first) | {"sweep": True}),
    Cfa: ("Compare", lambda result: _models({"model": result})),
    Comparison: ("Compare", lambda result: _models(result.fits)),
    Efa: ("Loadings", _efa),
    Retention: ("How many", _retention),
    ComparisonProfile: ("How many", _profile),
    ItemCheck: ("Data", _items),
}
