import ast
import doctest
import inspect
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
CLAIM = re.compile(r"  # (-?\d+(?:\.(\d+))?)(?::|$)")  # A comment that gives the line's value.
SAVED = re.compile(r'\.save_\w+\("([^"]+)"')
SIGNATURES = {".pdf": b"%PDF", ".svg": b"<svg", ".docx": b"PK", ".xlsx": b"PK", ".html": b"<html"}


def run(statement, names):
    """Run a statement, and return the value that it shows or gives a name."""
    if isinstance(statement, ast.Expr):
        return eval(ast.unparse(statement), names)
    exec(ast.unparse(statement), names)
    if isinstance(statement, ast.Assign):
        return eval(ast.unparse(statement.targets[0]), names)
    return None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_in_the_docs_run(page, tmp_path, monkeypatch, bfi):
    monkeypatch.chdir(tmp_path)
    bfi.responses.join(bfi.extra).to_csv("survey.csv")
    code, names = "\n".join(BLOCK.findall(page.read_text("utf-8"))), {}
    for statement in ast.parse(code).body:
        value = run(statement, names)
        if claim := CLAIM.search(code.splitlines()[statement.end_lineno - 1]):
            assert round(value, len(claim[2] or "")) == float(claim[1]), ast.unparse(statement)
        if isinstance(statement, ast.Expr) and isinstance(value, tuple):
            assert not any(map(inspect.ismethod, value)), ast.unparse(statement)
    for name in SAVED.findall(code):
        content = Path(name).read_bytes()
        assert len(content) > 100 and SIGNATURES.get(Path(name).suffix, b"") in content[:500], name


def test_examples_in_the_docstrings_are_true():
    modules = [import_module(m.name) for m in walk_packages(factorscope.__path__, "factorscope.")]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


PUBLIC = [getattr(factorscope, name) for name in factorscope.__all__]
FUNCTIONS = [
    *filter(inspect.isfunction, PUBLIC),
    factorscope.datasets.bfi,
    factorscope.datasets.holzinger,
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_public_function_says_what_it_returns_and_is_on_the_api_page(function):
    returns = re.search(r"^Returns\n-+\n(\S+)\n    \S", inspect.getdoc(function), re.M)
    annotation = function.__annotations__["return"]
    assert returns and returns[1].split(".")[-1] == getattr(annotation, "__name__", annotation)
    assert f".{function.__name__}\n" in (ROOT / "docs/api.md").read_text("utf-8")
