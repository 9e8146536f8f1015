"""Import, first paint, reading, export and the report command."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import factorscope as fs
from tests.benchmarks.timing import best_time, header, line
from tests.browser.lab import Notebook, Server, chromium


def command(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def run(only):
    header("Step", "Seconds")
    base, ours = (
        best_time(command("-c", f"import {names}"), 3)
        for names in ("numpy, pandas, scipy.linalg", "factorscope")
    )
    line("Import", f"{ours:.2f}, {ours / base:.2f}x numpy, pandas and scipy.linalg")
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder).lab() as server, chromium() as browser:
            nb = Notebook(browser, server, ["import factorscope as fs\nfs.explore()"])
            painted = best_time(
                lambda: nb.run_all().bench().expect_marks("hierarchy", "node", 28), 0, 1
            )
            line("From Run to the first paint, in a new kernel", f"{painted:.1f}")
            nb.close()
        tree = fs.ackwards(fs.datasets.bfi(), 7).prune()
        for kind in ("svg", "pdf", "png"):
            line(
                f"Save the tree as {kind.upper()}",
                f"{best_time(lambda k=kind: tree.save_figure(folder / f'a.{k}'), 0):.2f}",
            )
        for n in (1000, 100_000, 1_000_000):
            file = folder / "survey.csv"
            data = fs.simulate(
                n, n_factors=5, items_per_factor=5, phi=0.3, categories=5, missing=0.01
            )
            data.responses.astype("Int8").to_csv(file, index_label="id")
            line(f"Read {n:,} × 25 from CSV", f"{best_time(lambda f=file: fs.read(f), 0, 1):.2f}")
            if n < 1_000_000:
                report = command(
                    "-c",
                    "from factorscope.cli import main; main()",
                    "report",
                    file,
                    "--out",
                    folder / str(n),
                )
                line(f"`factorscope report` on {n:,} × 25", f"{best_time(report, 0, 1):.1f}")
