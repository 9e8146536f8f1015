import pytest

from tests.browser.lab import Notebook, Server, chromium, find_chromium
from tests.shared import unavailable


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        unavailable("needs Chromium on the PATH, or its path in CHROMIUM")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lab")).lab() as running:
        yield running


@pytest.fixture
def notebook(browser, server):
    """Open a notebook and run all its cells."""
    opened = []

    def run(*cells, **options):
        opened.append(Notebook(browser, server, cells, **options))
        return opened[-1].run_all()

    yield run
    for page in opened:
        errors = page.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        problems = errors.all_inner_texts() + page.outside
        page.close()
        assert problems == []
