"""The whole gated workflow without a browser: retention, replication, hierarchy, pruning."""

import warnings
from pathlib import Path
from typing import Any

from factorscope.analyses.comparability import comparability
from factorscope.analyses.efa import efa
from factorscope.analyses.hierarchy import ackwards
from factorscope.analyses.item_check import check_items
from factorscope.analyses.retention import suggest_k
from factorscope.core.fit_indices import efa_df
from factorscope.data.dataset import Dataset
from factorscope.data.source import as_source
from factorscope.errors import DataError, FactorscopeWarning
from factorscope.export.documents import render_tables
from factorscope.export.figures import render
from factorscope.export.files import write_atomically
from factorscope.export.findings import Findings
from factorscope.export.report import report
from factorscope.export.script import script

_MAIN_FILES = ("report.html", "tables.xlsx", "analysis.py")


def gated_findings(data: Any, k_max: int | None, method: str, seed: int, **basis: Any) -> Findings:
    """Check replication one level past the criteria, and keep the hierarchy down to the floor."""
    found = Findings(as_source(data))
    data, results, p = found.data, found.results, len(found.data.labels)
    _say("Checking the items")
    results["items"] = check_items(data, **basis)
    _say("Counting factors")
    results["retention"] = retention = suggest_k(data, k_max or 8, seed=seed, **basis)
    most = max(
        k for k in range(1, retention.k_max + 1) if k == 1 or method == "pca" or efa_df(p, k) >= 0
    )
    depth = k_max or min(retention.range[1] + 1, most)
    if isinstance(data, Dataset):
        _say("Checking replication")
        results["replication"] = splits = comparability(
            data, depth, method=method, seed=seed, **basis
        )
        found.options["replication"] = {"threshold": 0.9}
        depth = max(splits.floor(), 1)
        found.options["pruning"] = {"weak": splits.weak()}
        if not splits.floor():
            found.omitted.append("No level replicates, so only the first is shown.")
    else:
        found.omitted.append("A correlation matrix has no rows to check replication with.")
    _say("Fitting the hierarchy")
    hierarchy = ackwards(data, depth, method=method, **basis)
    results["pruning"] = hierarchy.prune()
    if isinstance(data, Dataset) and depth > 1:
        _say("Resampling the edges")
        results["intervals"] = hierarchy.boot_edges(500, seed=seed)
    results["loadings"] = efa(data, depth, method=method, **basis)
    return found


def write_report(data: Any, folder: Path, *, overwrite: bool, **settings: Any) -> Path:
    """Write the report, its figures, a workbook and a script. On bad input, nothing is written."""
    figures = [
        f"{name}.svg"
        for name in ("items", "retention", "replication", "pruning", "intervals", "loadings")
    ]
    if not overwrite and (
        taken := [name for name in (*_MAIN_FILES, *figures) if (folder / name).exists()]
    ):
        raise DataError(f"{folder / taken[0]} exists; choose another folder or pass --overwrite.")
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
    return folder / _MAIN_FILES[0]


def _say(step: str) -> None:
    print(f"{step}…", flush=True)
