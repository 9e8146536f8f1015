import doctest
import re
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import pytest

import factorscope

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
PAGES = [
    p for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if BLOCK.search(p.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_in_the_docs_run(page, tmp_path, monkeypatch, bfi):
    monkeypatch.chdir(tmp_path)
    bfi.responses.join(bfi.extra).to_csv("survey.csv")
    names = {}
    exec("\n".join(BLOCK.findall(page.read_text("utf-8"))), names)
    assert names["fs"] is factorscope


def test_examples_in_the_docstrings_are_true():
    modules = [import_module(m.name) for m in walk_packages(factorscope.__path__, "factorscope.")]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
