"""A folder with the report, its figures, a workbook and a script."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from factorscope.errors import DataError, FactorscopeWarning
from factorscope.export.catalogue import by_name, figure_of
from factorscope.export.documents import render_tables
from factorscope.export.figures import render
from factorscope.export.files import write_atomically
from factorscope.export.findings import Findings
from factorscope.export.report import WRITERS, compose
from factorscope.export.script import script

_MAIN_FILES = ("report.html", "report.docx", "tables.xlsx", "analysis.py", "settings.json")
# The figures that `factorscope report` may write. Any other file in the folder is the user's.
_FIGURES = [
    f"{name}.svg"
    for name in (
        "items",
        "retention",
        "replication",
        "pruning",
        "intervals",
        "loadings",
        "comparison",
        "invariance",
        "scales",
        "validation",
    )
]


def write_report(findings_maker: Callable[[], Findings], folder: Path, overwrite: bool) -> Path:
    """Check the folder, then analyse and write. On bad input, nothing is written."""
    further = [path.name for path in folder.glob("comparison_[2-9].svg")]
    earlier = _existing(folder, [*_MAIN_FILES, *_FIGURES, *further], overwrite)
    with warnings.catch_warnings(action="ignore", category=FactorscopeWarning):
        findings = findings_maker()  # The report has the warnings.
    document = compose(findings)
    contents = (
        WRITERS["html"](document),
        WRITERS["docx"](document),
        render_tables(findings.found, "xlsx"),
        script(findings).encode(),
        findings.settings,
    )
    files = dict(zip(_MAIN_FILES, contents, strict=True))
    for name, finding in by_name(findings.found).items():
        files[f"{name}.svg"] = render(figure_of(finding.result, **finding.view), "svg")
    _existing(folder, files, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in set(earlier) - files.keys():  # Such a figure is of the earlier data.
        (folder / name).unlink()
    return folder / _MAIN_FILES[0]


def _existing(folder: Path, names: Iterable[str], overwrite: bool) -> list[str]:
    """Return those of the files that exist; without `overwrite`, refuse if there are any."""
    found = [name for name in names if (folder / name).exists()]
    if found and not overwrite:
        raise DataError(f"{folder / found[0]} exists; choose another folder or pass --overwrite.")
    return found
