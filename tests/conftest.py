import pytest
from hypothesis import settings

import factorscope as fs
from tests.shared import table

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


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
