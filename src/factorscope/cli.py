"""The `factorscope` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from factorscope import __version__
from factorscope.analyses.sample import CORRELATIONS, METHODS, MISSING
from factorscope.assets import asset
from factorscope.data.datasets import bfi
from factorscope.errors import DataError
from factorscope.reading.files import read
from factorscope.reading.recoding import recode
from factorscope.teaching.notebooks import app_notebook, copy_lessons, tour_copy


def main(argv: Sequence[str] | None = None) -> None:
    """Run a subcommand; bad input ends in one sentence and a non-zero exit."""
    parser = argparse.ArgumentParser(prog="factorscope", description="Interactive factor analysis.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    lab = commands.add_parser(
        "lab",
        help="open the workbench in JupyterLab",
        usage="factorscope lab [FILE] [JupyterLab options]",
        description="Open JupyterLab on a copy of the tour notebook in the current folder, with "
        "the workbench on FILE or on the bundled data. An existing copy is opened as it is.",
        allow_abbrev=False,
    )
    lab.set_defaults(run=_lab)
    app = commands.add_parser(
        "app",
        help="serve the workbench as a page without code",
        usage="factorscope app [FILE] [Voila options]",
        description="Serve the workbench on FILE or on the bundled data, to this computer alone "
        "and at an address with a secret token.",
        allow_abbrev=False,
    )
    app.set_defaults(run=_app)
    lessons = commands.add_parser("lessons", help="copy the lesson notebooks into a folder")
    lessons.add_argument("folder", nargs="?", type=Path, default=Path("lessons"), metavar="DIR")
    lessons.set_defaults(run=lambda options: print(*copy_lessons(options.folder), sep="\n"))
    batch = commands.add_parser(
        "report", help="run the whole workflow and write a report", allow_abbrev=False
    )
    batch.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="by default, the bundled data"
    )
    batch.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the files go")
    batch.add_argument("--overwrite", action="store_true", help="replace an earlier report in DIR")
    batch.add_argument(
        "--k-max", type=int, help="the deepest level to try; by default, from the criteria"
    )
    batch.add_argument("--method", choices=METHODS, help="by default, chosen from the data")
    batch.add_argument("--cor", choices=CORRELATIONS, help="by default, chosen from the data")
    batch.add_argument("--missing", choices=MISSING, default="pairwise")
    batch.add_argument("--seed", type=int, default=0)
    batch.add_argument(
        "--model",
        action="append",
        default=[],
        help="a confirmatory model: lavaan syntax, or a file of it; repeat to compare several",
    )
    batch.add_argument(
        "--by",
        metavar="COLUMN",
        help="test invariance across these groups, of the first model or else the chosen level",
    )
    batch.add_argument(
        "--outcomes",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="columns that the hierarchy's scores should predict",
    )
    for name in ("items", "reverse", "scale", "missing-codes"):
        batch.add_argument(f"--{name}", nargs="+", help="as in fs.read")
    for name in ("id", "sheet", "encoding"):
        batch.add_argument(f"--{name}", help="as in fs.read")
    batch.set_defaults(run=_report)
    options, rest = parser.parse_known_args(argv)
    try:
        if options.run in (_lab, _app):
            options.run(rest)
        else:
            options.run(parser.parse_args(argv))
    except (DataError, OSError) as error:
        sys.exit(f"factorscope: {error}")


def _report(options: argparse.Namespace) -> None:
    from factorscope.export.folder import write_report
    from factorscope.workbench.batch import report_findings
    from factorscope.workbench.recipe import check_codes

    reading = {name: getattr(options, name) for name in ("items", "id", "reverse", "missing_codes")}
    if options.missing_codes:
        reading["missing_codes"] = list(check_codes("missing_codes", options.missing_codes))
    if options.file:
        data = read(
            options.file,
            **reading,
            scale=options.scale,
            sheet=options.sheet,
            encoding=options.encoding,
        )
    else:
        data = recode(bfi(), **reading) if any(reading.values()) else bfi()
    fitting = {
        name: getattr(options, name) for name in ("k_max", "method", "cor", "missing", "seed")
    }
    wanted = {"models": _models(options.model), "by": options.by, "outcomes": options.outcomes}
    findings = partial(report_findings, data, **wanted, **fitting)
    print(write_report(findings, options.out, options.overwrite))


def _models(given: list[str]) -> dict[str, str]:
    """Return the models' syntax by name. A file's model is named after the file."""
    from factorscope.export.catalogue import unused_name

    models: dict[str, str] = {}
    for number, text in enumerate(given, 1):
        name = f"model {number}" if len(given) > 1 else "model"
        if os.path.isfile(path := os.path.expanduser(text)):  # Unlike Path, it takes any length.
            try:
                name, text = Path(path).stem, Path(path).read_text("utf-8-sig")
            except UnicodeDecodeError:
                raise DataError(f"--model: {path} is not a text file in UTF-8.") from None
        elif "~" not in text[1:]:
            raise DataError(
                f"--model: {text!r} is neither a file nor lavaan syntax, such as"
                " 'F =~ x1 + x2 + x3'."
            )
        models[unused_name(name, models)] = text
    return models


def _lab(arguments: list[str]) -> None:
    _need("jupyterlab", "lab")
    from jupyter_server import serverapp
    from jupyterlab.labapp import LabApp

    file, passed = _split_file(arguments, serverapp, LabApp)
    notebook = tour_copy(file, _root_folder(passed))
    starter = f"--LabApp.extra_labextensions_path={asset('widgets', 'lab')}"
    if not any("default_url" in option for option in passed):  # The address that is printed.
        passed = [f"--LabApp.default_url=/lab/tree/{quote(notebook.name)}", *passed]
    LabApp.launch_instance([str(notebook), starter, *passed])


def _app(arguments: list[str]) -> None:
    _need("voila", "app")
    _need("ipykernel", "app")
    from factorscope.app_server import AppServer

    file, passed = _split_file(arguments, AppServer)
    # Voila serves files from the notebook's folder, so that folder holds nothing else.
    with TemporaryDirectory(prefix="factorscope-") as folder:
        AppServer.launch_instance([str(app_notebook(file, Path(folder))), *passed])


def _need(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise DataError(f'{module} is not installed. Run: pip install ".[{extra}]"')


def _split_file(arguments: list[str], *servers: Any) -> tuple[Path | None, list[str]]:
    """Find FILE with the servers' own parser, which knows that in `--port 8890` there is none."""
    from traitlets.config.loader import KVArgParseConfigLoader

    parser = KVArgParseConfigLoader(
        arguments,
        aliases={name: trait for server in servers for name, trait in server.aliases.items()},
        flags={name: flag for server in servers for name, flag in server.flags.items()},
    )
    parser.load_config()
    if not parser.extra_args:
        return None, arguments
    passed = list(arguments)
    passed.remove(parser.extra_args[0])
    return Path(parser.extra_args[0]), passed


def _root_folder(arguments: list[str]) -> Path:
    """JupyterLab opens only notebooks below its root, so the copy goes there."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--notebook-dir", "--ServerApp.root_dir", dest="root", default=".")
    return Path(parser.parse_known_args(arguments)[0].root).expanduser().resolve()
