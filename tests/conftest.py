import os

import pytest
from hypothesis import settings

import factorscope as fs
from tests.shared import table

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """Spread a run of the whole suite over the cores, unless `-n` or `--pdb` is given."""
    option = config.option
    if hasattr(config, "workerinput") or option.file_or_dir or option.usepdb:
        return
    if option.numprocesses is None:
        option.numprocesses = "logical"
        option.maxprocesses = option.maxprocesses or 4  # The browser's group sets the pace then.
        for library in ("OPENBLAS", "MKL", "OMP"):  # Workers inherit this.
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the browser tests on one worker, where they share Chromium and a server."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="session")
def bfi():
    return fs.datasets.bfi()


@pytest.fixture(scope="session")
def bfi25():
    """The 875 complete rows that the reference values use."""
    return table("bfi25").dropna()


@pytest.fixture(scope="session")
def forbes():
    return fs.Correlations(table("forbes2023_cor", index_col=0), n_obs=3175)
