"""A Python script that gives a set of findings again."""

from typing import Any

from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.export.findings import Findings
from factorscope.text import call

_OPENING = '''"""Reproduces a factorscope analysis, and saves its figures in the current folder."""

import factorscope as fs

'''


def script(findings: Findings) -> str:
    """Write every analysis as a call with the settings that it actually had."""
    lines = [*_data(findings.data), ""]
    for name, result in findings.results.items():
        lines += _calls(name, result, findings)
        figure = call(f"{name}.save_figure", repr(f"{name}.svg"), **findings.options.get(name, {}))
        lines += [f"print({name}, end='\\n\\n')", figure, ""]
    return _OPENING + "\n".join(lines)


def _data(data: Any) -> list[str]:
    if isinstance(data, Correlations):  # A matrix holds no respondent, so it can stand here.
        table = (
            f"pandas.DataFrame({data.matrix.to_numpy().tolist()!r}, columns={list(data.labels)!r})"
        )
        return [
            "import pandas",
            "data = "
            + call("fs.Correlations", table, n_obs=data.n_obs, labels=data.labels, cor=data.cor),
        ]
    codes = getattr(data, "missing_codes", None)
    reader = (
        call("fs.read", "sys.argv[1]", items=list(data.labels), missing_codes=codes)
        if isinstance(data, Dataset)
        else "fs.read_embeddings(sys.argv[1])"
    )
    if data.origin is None:
        refusal = "These data came from Python. Save them as CSV, and give its path."
        return [
            "import sys",
            "if len(sys.argv) < 2:",
            f"    sys.exit({refusal!r})",
            f"data = {reader}",
        ]
    return [f"data = {data.origin}"]


def _calls(name: str, r: Any, findings: Findings) -> list[str]:
    fit = getattr(r, "hierarchy", r)
    sample = getattr(fit, "sample", None)
    basis = (
        {}
        if sample is None or sample.rows is None
        else {"cor": sample.cor, "missing": sample.missing}
    )
    if name == "items":
        code = call("fs.check_items", "data", **basis)
    elif name == "retention":
        draws = None if r.nulls is None else len(r.nulls)
        code = call(
            "fs.suggest_k",
            "data",
            k_max=r.k_max,
            criteria=r.criteria,
            n_iter=draws,
            seed=r.seed,
            **basis,
        )
    elif name == "replication":
        design = {"n_splits": r.n_splits, "by": r.groups and r.groups.name, "seed": r.seed}
        code = call(
            "fs.comparability", "data", k_max=fit.k_max, **design, **vars(fit.model), **basis
        )
    elif name == "pruning":
        tree = call("fs.ackwards", "data", k_max=fit.k_max, **vars(fit.model), **basis)
        rule = {"threshold": r.threshold, "criterion": r.criterion, "manual": r.manual}
        return [
            f"hierarchy = {tree}.with_labels({dict(fit.names)!r})",
            f"pruning = {call('hierarchy.prune', **rule)}",
        ]
    elif name == "intervals":
        code = call(
            "hierarchy.boot_edges", n_boot=r.n_boot, conf=r.conf, threshold=r.threshold, seed=r.seed
        )
    elif name == "loadings":
        code = call("fs.efa", "data", n_factors=len(r.factors), **vars(r.model), **basis)
    elif name == "stability":
        groups = {key: column.name for key, column in r.study.groups.items()}
        code = call(
            "hierarchy.score_stability",
            level=len(r.factors),
            n_boot=r.n_boot,
            seed=r.study.seed,
            **groups,
        )
    elif name == "design":
        q = r.q.iloc[:, int(r.structure == "bifactor") :]
        table = f"pandas.DataFrame({ {key: column.tolist() for key, column in q.items()}!r})"
        edges = (
            {}
            if r.qe is None
            else {"ld": True, "qe": r.qe.to_numpy() if (r.qe != -1).any(axis=None) else None}
        )
        shape = {} if r.structure == "oblique" else {r.structure: True}
        missing = "listwise" if basis.get("missing") == "listwise" else None
        return [
            "import pandas",
            f"design = {call('fs.vbfa', 'data', table, **shape, **edges, missing=missing)}",
        ]
    else:
        first = next(iter(r.fits.values()))
        missing = first.sample.missing if first.sample.rows else None
        lines = ["models = {}"]
        for title in r.fits:
            model = findings.models[title]
            if isinstance(model, int):
                code = call(
                    "fs.efa", "data", n_factors=model, method="ml", rotation="none", missing=missing
                )
            else:
                code = call("fs.cfa", "data", repr(model), missing=missing, robust=first.robust)
            lines.append(f"models[{title!r}] = {code}")
        return [*lines, "comparison = fs.compare(**models)"]
    return [f"{name} = {code}"]
