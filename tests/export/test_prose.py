"""Every section has results, a caption and notes in words, and the methods account for the data."""

import re

import pytest

import factorscope as fs
from factorscope.export.catalogue import section_of, tables_of
from factorscope.export.findings import Finding, Findings
from factorscope.export.methods_text import methods_text
from tests.export.test_script import CASES, DATA, MODEL

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.errors.FactorscopeWarning")


def prose(finding):
    section = section_of(finding.result)
    view = section.complete(finding.view)
    return section.results(finding.result, view), section.caption(finding.result, view)


@pytest.mark.parametrize("name", CASES)
def test_every_section_is_written_in_sentences(name):
    finding = CASES[name]()
    results, caption = prose(finding)
    assert re.search(r"\d", results) and caption
    notes = [table.note for table in tables_of([finding]) if table.note]
    for text in (results, caption, *notes):
        assert text.endswith(".") and not re.search(r"·|\bnan\b|n/a|minres|  |\.\.", text), text
        assert "PIP" not in text or "posterior inclusion probability" in text
        assert "ELBO" not in text or "evidence lower bound" in text


def test_names_are_in_every_table_and_sentence():
    names = {f"m{k}f{j}": f"Name{k}{j}" for k in (1, 2, 3) for j in range(1, k + 1)}
    tree = fs.ackwards(DATA, 3, rotation="oblimin", labels=names)
    for result in (
        tree.prune(0.8),
        tree.boot_edges(20),
        tree.score_stability(n_boot=20),
        fs.comparability(DATA, 3, n_splits=10, labels=names),
        fs.validate(tree, "school", n_folds=3),
    ):
        texts = list(prose(Finding(result)))
        assert "Name" in texts[0]
        for table in tables_of([Finding(result)]):
            texts += [table.title, table.note]
            texts += [str(cell) for c in table.columns for cell in (c.heading, *c.values)]
        for text in texts:
            assert all(names[factor] in text for factor in re.findall(r"m\df\d", text)), text


@pytest.mark.parametrize("estimator", ["ml", "mlr"])
def test_every_compared_model_is_reported_in_full(estimator):
    fits = {
        "free": fs.cfa(DATA, MODEL, estimator=estimator),
        "apart": fs.cfa(DATA, MODEL, estimator=estimator, orthogonal=True),
    }
    found = {
        table.title: {c.heading: c.values for c in table.columns}
        for table in tables_of([Finding(fs.compare(**fits))])
    }
    suffix, heading = ("_scaled", "Scaled TLI") if estimator == "mlr" else ("", "TLI")
    for name, fit in fits.items():
        row = found["Model Fit"]["Name"].index(name)
        assert found["Model Fit"][heading][row] == fit.fit[f"tli{suffix}"]
        limits = [float(end) for end in found["Model Fit"]["90% CI"][row][1:-1].split(",")]
        assert limits == [round(fit.fit[f"rmsea_{end}{suffix}"], 3) for end in ("lo", "hi")]
        assert found[f"Parameter Estimates: {name}"]["SE"] == fit.parameters["se"].tolist()
        assert {f"Standardised Loadings: {name}", f"Reliability: {name}"} <= found.keys()


def test_the_methods_account_for_the_sample():
    table = fs.datasets.bfi().responses.iloc[:300, :6].fillna(3)
    table.iloc[:7, 0] = 99
    data = fs.Dataset(table.iloc[:, :5], extra=table.iloc[:, 5:], missing_codes=[99])
    data = fs.recode(data, reverse="A1").where([True] * 200 + [False] * 100)
    text, _ = methods_text(Findings(data, (Finding(fs.check_items(data, missing="listwise")),)))
    for words in (
        "200 rows of answers to 5 items, selected from 300 rows",
        "C1 was set aside",
        "coded 99 were treated as missing",
        "A1 was reverse-scored",
        "193 complete rows",
        "left out 7 rows",
    ):
        assert words in text
