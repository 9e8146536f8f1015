"""A script gives the tables of its findings again, whatever the result and the source."""

import sys

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.analyses.result import Result
from factorscope.export.catalogue import SECTIONS, section_of, tables_of
from factorscope.export.findings import Finding, Findings
from factorscope.export.methods_text import methods_text
from factorscope.export.script import script

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.errors.FactorscopeWarning")

DATA = fs.datasets.holzinger()
TABLE = DATA.responses
MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
Q = fs.q_from_anchors(list(TABLE), {"a": ["x1", "x2"], "b": ["x4", "x5"], "c": ["x7", "x8"]})
KEYS = {"it's": ["x1", "x2", "x3"], "slow": ["-x7", "-x8", "-x9"], "pair": ["x4", "x5"]}
CASES = {
    "items": lambda: Finding(fs.check_items(DATA, cor="spearman")),
    "retention": lambda: Finding(fs.suggest_k(DATA, 4, criteria=["pa_pc", "map"], n_iter=40)),
    "profile": lambda: Finding(fs.comparison_data(DATA, 2, n_samples=20, n_pop=1000, seed=2)),
    "replication": lambda: Finding(
        fs.comparability(DATA, 3, n_splits=10, seed=4), {"threshold": 0.8, "k_min": 2}
    ),
    "hierarchy": lambda: Finding(fs.ackwards(DATA, 3, labels={"m2f1": "It's"}), {"cut": 0.6}),
    "pruning": lambda: Finding(fs.ackwards(DATA, 3).prune(0.8, manual="m1f1"), {"weak": ["m3f3"]}),
    "intervals": lambda: Finding(fs.ackwards(DATA, 3).boot_edges(20, conf=0.9), {"k_min": 2}),
    "loadings": lambda: Finding(fs.efa(DATA, 3, method="ml", rotation="varimax"), {"cut": 0.75}),
    "schmid_leiman": lambda: Finding(
        fs.efa(DATA, 3, target=Q.clip(lower=0), flip="b").schmid_leiman(), {"cut": 0.4}
    ),
    "stability": lambda: Finding(fs.ackwards(DATA, 3).score_stability(2, n_boot=20), {"top": 0.2}),
    "design": lambda: Finding(fs.vbfa(DATA, Q.iloc[::-1], v0=0.05), {"tau": 0.95}),
    "sweep": lambda: Finding(fs.pefa(DATA, None, 1, 2, max_iter=50)),
    "model": lambda: Finding(fs.cfa(TABLE.cov(), MODEL, n_obs=301, orthogonal=True)),
    "comparison": lambda: Finding(
        fs.compare(**{"self": fs.cfa(DATA, MODEL), "3 free": fs.efa(DATA, 3, method="ml")})
    ),
    "invariance": lambda: Finding(
        fs.invariance(DATA, MODEL, by="school", free=["x3~1", "x7~1"]), {"view": "means"}
    ),
    "scales": lambda: Finding(fs.scales(DATA, KEYS, n_boot=20, seed=3), {"view": "items"}),
    "validation": lambda: Finding(
        fs.validate(fs.ackwards(DATA, 3, labels={"m2f1": "It's"}).prune(), "school", n_folds=4),
        {"view": "r_squared"},
    ),
}


def printed(found):
    return [
        (table.title, table.note, [[c.text(value) for c, value in row] for row in table.rows])
        for table in tables_of(found)
    ]


@pytest.fixture
def rerun(monkeypatch, tmp_path):
    """Run a finding's script on these tables, and return what it saves, without drawing."""

    def run(finding, *tables, **saving):
        saved, paths = [], [str(tmp_path / f"{i}.csv") for i in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, **saving)
        monkeypatch.setattr(sys, "argv", ["analysis.py", *paths])
        monkeypatch.setattr(Result, "save_figure", lambda r, path, **view: r._figure(**view))
        monkeypatch.setattr(Result, "save_tables", lambda r, path, **v: saved.append(Finding(r, v)))
        spec = finding.result.spec
        data = spec.data if hasattr(spec, "data") else spec.sample.data
        exec(script(Findings(data, (finding,))), {})
        return saved

    return run


def test_a_wlsmv_fit_to_a_target_is_rerun(rerun):
    answers = fs.datasets.bfi().responses.iloc[:400].filter(regex="^[CN]").dropna()
    target = answers.T.assign(C=[1] * 5 + [0] * 5, N=[0] * 5 + [None] * 5)[["C", "N"]]
    finding = Finding(fs.efa(answers, 2, method="wlsmv", target=target), {"se": True})
    assert printed(rerun(finding, answers, index=False)) == printed([finding])


def test_scales_and_a_table_of_outcomes_are_rerun(rerun):
    outcomes = TABLE[["x6"]].rename(columns={"x6": "grade"})
    table = TABLE.drop(columns="x6")
    finding = Finding(fs.validate(fs.scales(table, KEYS, n_boot=20), outcomes, n_folds=3))
    with pytest.raises(SystemExit, match="grade"):
        rerun(finding)
    assert printed(rerun(finding, table.join(outcomes))) == printed([finding])


def test_every_section_has_a_case():
    assert [section.name for section in SECTIONS] == list(CASES)


@pytest.mark.parametrize("name", CASES)
def test_the_script_gives_the_same_tables_and_methods(name, rerun):
    finding = CASES[name]()
    assert section_of(finding.result).name == name
    again = rerun(finding)
    assert printed(again) == printed([finding]) != []
    assert methods_text(Findings(DATA, tuple(again))) == methods_text(Findings(DATA, (finding,)))


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("saved_after_recoding", [True, False])
def test_recoding_is_applied_once_to_data_from_python(index, saved_after_recoding, rerun, capsys):
    table = fs.datasets.bfi().responses.iloc[:300, :8].fillna(99)
    chosen = fs.recode(table, items=iter(table.columns[:6]), missing_codes=99)
    data = fs.recode(chosen, reverse="A1")
    if saved_after_recoding:
        data, table = fs.Dataset(data.responses), data.responses
    [again] = rerun(Finding(fs.efa(data, 1)), table, index=index)
    assert np.array_equal(again.result.sample.source.responses, data.responses, equal_nan=True)
    assert "not the answers" not in capsys.readouterr().err


def test_the_script_says_what_to_save_and_notices_another_table(rerun, capsys):
    data = fs.recode(TABLE, reverse="x1")
    with pytest.raises(SystemExit, match=r"301 rows with the items x1.*first passed"):
        rerun(Finding(fs.efa(data, 1)))
    rerun(Finding(fs.efa(data, 1)), data.responses)
    assert "not the answers" in capsys.readouterr().err


@pytest.mark.parametrize("own_anchors", [True, False])
def test_stability_keeps_its_anchors_and_groups(own_anchors, rerun):
    table = TABLE.set_axis([f"{i:04}" for i in range(301)])
    groups = np.arange(301) // 3
    anchors = table.index[:30].tolist() if own_anchors else table.iloc[:40] + 1
    result = fs.score_stability(table, 2, n_boot=20, cluster=groups, anchors=anchors)
    with pytest.raises(SystemExit, match="columns cluster"):
        rerun(Finding(result))
    files = (
        [table.assign(cluster=groups)] if own_anchors else [table.assign(cluster=groups), anchors]
    )
    [again] = rerun(Finding(result), *files)
    pd.testing.assert_frame_equal(again.result.summary("F1"), result.summary("F1"))


def test_one_table_passed_to_two_calls_is_asked_for_once(rerun):
    fits = {"free": fs.cfa(TABLE, MODEL), "apart": fs.cfa(TABLE, MODEL, orthogonal=True)}
    finding = Finding(fs.compare(**fits))
    assert printed(rerun(finding, TABLE)) == printed([finding])


def test_a_covariance_matrix_keeps_its_units(rerun):
    finding = CASES["model"]()
    [again] = rerun(finding)
    pd.testing.assert_frame_equal(again.result.parameters, finding.result.parameters)


def test_embeddings_from_python(rerun):
    vectors = TABLE.T
    finding = Finding(fs.efa(fs.Embeddings(vectors), 2))
    [again] = rerun(finding, vectors)
    assert np.allclose(again.result.loadings, finding.result.loadings)
