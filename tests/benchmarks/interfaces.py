"""Import, interrupts, first paint, reading, export and the report command."""

import os
import signal
import sys
from functools import partial
from itertools import product
from pathlib import Path
from subprocess import run as run_process
from tempfile import TemporaryDirectory
from threading import Timer
from time import perf_counter, sleep

import factorscope as fs
from tests.benchmarks.timing import best_time, header, line
from tests.browser.lab import Notebook, Server, chromium, eventually


def command(*arguments):
    # As after an install, where pip has compiled the bytecode.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return partial(
        run_process, [sys.executable, *arguments], check=True, capture_output=True, env=env
    )


def slowest_interrupt():
    """Interrupt long calls at several moments, and return the longest wait."""
    data = fs.simulate(20_000, n_factors=5, items_per_factor=30, categories=5, missing=0.05)
    q, waits = fs.q_from_loadings(data.truth.loadings), []
    calls = [
        lambda: fs.comparability(data, 5, n_splits=5000, method="ml"),
        lambda: fs.ackwards(data, 5, cor="polychoric").boot_edges(5000),
        lambda: fs.score_stability(data, 5, n_boot=5000, missing="fiml"),
        lambda: fs.suggest_k(data, n_iter=5000),
        lambda: fs.vbfa(data, q, ld=True),
    ]
    for call, delay in product(calls, (0.7, 2.1)):
        timer = Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
        timer.start()
        start = perf_counter()
        try:
            call()
            timer.cancel()  # The call ended first.
        except KeyboardInterrupt:
            waits.append(perf_counter() - start - delay)
        sleep(2)  # Chunks that had begun end on their own.
    return max(waits)


def first_tree(nb):
    bench = nb.run_all().bench()
    eventually(lambda: bench.marks("hierarchy", "node"))


def run(only):
    header("Step", "Seconds")
    base, ours = (
        best_time(command("-c", f"import {names}"), 3)
        for names in ("numpy, pandas, scipy.linalg", "factorscope")
    )
    line("Import", f"{ours:.2f}, {ours / base:.2f}x numpy, pandas and scipy.linalg")
    line("Slowest of 10 interrupts, 20,000 × 150", f"{slowest_interrupt():.3f}")
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder).lab() as server, chromium() as browser:
            nb = Notebook(browser, server, ["import factorscope as fs\nfs.explore()"])
            painted = best_time(partial(first_tree, nb), 0, 1)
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
