"""The whole gated workflow without a browser: retention, replication, hierarchy, pruning."""

import warnings
from pathlib import Path
from typing import Any

from factorscope.analyses.defaults import (
    default_cor,
    default_depth,
    default_method,
    depth_reason,
    levels_to_check,
)
from factorscope.analyses.efa import efa
from factorscope.analyses.hierarchy import MAX_LEVELS, ackwards
from factorscope.analyses.item_check import check_items
from factorscope.analyses.replication import comparability
from factorscope.analyses.retention import suggest_k
from factorscope.data.dataset import Dataset
from factorscope.data.source import as_source
from factorscope.errors import DataError, FactorscopeWarning
from factorscope.export.documents import render_tables
from factorscope.export.figures import render
from factorscope.export.files import write_atomically
from factorscope.export.findings import Findings, stated_choices
from factorscope.export.report import report
from factorscope.export.script import script

_MAIN_FILES = ("report.html", "tables.xlsx", "analysis.py")
_FIGURES = [
    f"{name}.svg"
    for name in ("items", "retention", "replication", "pruning", "intervals", "loadings")
]


def gated_findings(
    data: Any, k_max: int | None, method: str | None, cor: str | None, missing: str, seed: int
) -> Findings:
    """Count the factors, check replication, and keep the hierarchy down to what both allow."""
    found = Findings(as_source(data))
    data, results = found.data, found.results
    basis: dict[str, Any] = {"cor": cor or default_cor(data, missing), "missing": missing}
    fitting: dict[str, Any] = basis | {"method": method or "pca"}
    _say("Checking the items")
    results["items"] = check_items(data, **basis)
    _say("Counting factors")
    results["retention"] = retention = suggest_k(data, k_max, seed=seed, **basis)
    n_factors, sample = k_max or retention.n_factors, retention.sample
    if not n_factors:
        found.choices = stated_choices("", None, None if cor else basis["cor"])
        found.omitted.append("No hierarchy or loadings are given, as they would describe chance.")
        return found
    replicating = None
    if isinstance(data, Dataset):
        _say("Checking replication")
        deepest = k_max or levels_to_check(sample, n_factors, fitting["method"], MAX_LEVELS)
        results["replication"] = splits = comparability(data, deepest, seed=seed, **fitting)
        replicating = splits.replicating()
        found.options = {"replication": {"threshold": 0.9}, "pruning": {"weak": splits.weak()}}
    depth = default_depth(n_factors, replicating, MAX_LEVELS)
    _say("Fitting the hierarchy")
    hierarchy = ackwards(data, depth, **fitting)
    results["pruning"] = hierarchy.prune()
    if isinstance(data, Dataset) and depth > 1:
        _say("Resampling the edges")
        results["intervals"] = hierarchy.boot_edges(500, seed=seed)
    results["loadings"] = efa(data, depth, method=method or default_method(sample, depth), **basis)
    found.choices = stated_choices(
        "" if k_max else depth_reason(n_factors, depth, replicating),
        None if method else results["loadings"],
        None if cor else basis["cor"],
    )
    return found


def write_report(data: Any, folder: Path, *, overwrite: bool, **settings: Any) -> Path:
    """Write the report, its figures, a workbook and a script. On bad input, nothing is written."""
    earlier = [name for name in (*_MAIN_FILES, *_FIGURES) if (folder / name).exists()]
    if earlier and not overwrite:
        raise DataError(f"{folder / earlier[0]} exists; choose another folder or pass --overwrite.")
    with warnings.catch_warnings(
        action="ignore", category=FactorscopeWarning
    ):  # The report has them.
        found = gated_findings(data, **settings)
    _say("Writing the files")
    contents = report(found), render_tables(found.results.values(), "xlsx"), script(found).encode()
    files = dict(zip(_MAIN_FILES, contents, strict=True))
    files |= {f"{name}.svg": render(found.figure(name), "svg") for name in found.results}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in set(earlier) - files.keys():  # Such a figure is of the earlier data.
        (folder / name).unlink()
    return folder / _MAIN_FILES[0]


def _say(step: str) -> None:
    print(f"{step}…", flush=True)
