"""Use an installation as a new user would: `try_install.py ENVIRONMENT PART...`."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.browser.lab import Bench, Notebook, Server, chromium

PROGRAMS = {
    "core": """
import pyreadstat
from factorscope.cli import main

table = fs.datasets.bfi().responses.iloc[:400, :10]
table.to_csv("a.csv", index=False)
table.to_excel("a.xlsx", index=False)
table.to_parquet("a.parquet", index=False)
pyreadstat.write_sav(table, "a.sav")
for kind in ("csv", "xlsx", "parquet", "sav"):
    assert fs.read(f"a.{kind}").responses.shape == (400, 10), kind
main(["report", "a.csv", "--out", "results"])

efa = fs.efa(table, 2, cor="polychoric")
cfa = fs.cfa(table, "A =~ A2 + A3 + A5; C =~ C1 + C2 + C3")
for result in (efa, cfa, fs.vbfa(table, efa.to_q()), fs.score_stability(table, 2, n_boot=20)):
    assert result.chart().to_dict()["datasets"]
    assert result.save_figure("a.pdf").stat().st_size
workbench = fs.explore(table, k_range=(1, 2), n_splits=10)
for kind in ("docx", "xlsx", "tex"):
    assert workbench.save_tables(f"tables.{kind}").stat().st_size
""",
    "dask": """
import joblib
import numpy as np
from dask.distributed import Client

local = fs.comparability(fs.datasets.bfi(), 3, n_splits=120).draws
with Client(n_workers=1, dashboard_address=None), joblib.parallel_config(backend="dask"):
    assert np.allclose(fs.comparability(fs.datasets.bfi(), 3, n_splits=120).draws, local)
""",
    "embed": """
vectors = fs.embed(["I am often sad.", "I feel unhappy.", "I keep my desk tidy."]).vectors
alike = vectors.T.corr().to_numpy()
assert alike[0, 1] > alike[0, 2]
""",
}


def draws_a_tree(bench):
    bench.settle().drag("k_range", 2 / 9)
    bench.expect_marks("hierarchy", "node", 6)


def use(programs, part, folder):
    if part in PROGRAMS:
        code = f"import factorscope as fs\n{PROGRAMS[part]}"
        subprocess.run([programs / "python", "-c", code], cwd=folder, check=True)
        return
    server = Server(folder, programs)
    if part == "lab":
        with server.lab(), chromium() as browser:
            cells = ["import factorscope as fs\nfs.explore(k_range=(1, 2), n_splits=20)"]
            draws_a_tree(Notebook(browser, server, cells).run_all().bench())
    else:
        with server.running("app", "--no-browser", f"--port={server.port}"), chromium() as browser:
            page = browser.new_page()
            page.route(lambda url: not url.startswith((server.url, "blob:")), lambda r: r.abort())
            page.goto(server.printed_address())
            draws_a_tree(Bench(page, page.locator(".fs-workbench")))


if __name__ == "__main__":
    environment, *parts = sys.argv[1:]
    for part in parts:
        with TemporaryDirectory() as folder:
            use(Path(environment).absolute() / "bin", part, folder)
        print(f"{part} works in the environment {environment}", flush=True)
