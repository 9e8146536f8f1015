import pandas as pd
import pytest

import factorscope as fs
from factorscope.analyses.spec import Computer

MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
CALLS = {
    "items": lambda d: fs.check_items(d, cor="spearman"),
    "retention": lambda d: fs.suggest_k(d, 3, n_iter=20, criteria=["pa_fa", "vss"], seed=2),
    "profile": lambda d: fs.comparison_data(d, 2, n_samples=10, n_pop=500, alpha=0.2),
    "replication": lambda d: fs.comparability(d, 3, by=d.extra["sex"].to_numpy() > 1),
    "hierarchy": lambda d: fs.ackwards(d, 4).with_labels({"m2f1": "Verbal"}).down_to(3),
    "pruning": lambda d: fs.ackwards(d, 3).prune(0.8, manual="m2f1"),
    "intervals": lambda d: fs.ackwards(d, 3).boot_edges(20, conf=0.8, seed=1),
    "efa": lambda d: fs.efa(d, 3, method="ml", rotation="geomin"),
    "stability": lambda d: fs.score_stability(d, 2, n_boot=20, anchors=d.responses.iloc[:9]),
    "vbfa": lambda d: fs.vbfa(d, fs.efa(d, 3).to_q(), v0=0.05),
    "pefa": lambda d: fs.pefa(d, None, 1, 2),
    "cfa": lambda d: fs.cfa(d.responses.cov(), MODEL, n_obs=301, variant="orthogonal"),
    "comparison": lambda d: fs.compare(a=fs.cfa(d, MODEL), b=fs.efa(d, 3, method="ml")),
}


class Stepwise(Computer):
    stepwise = True


@pytest.mark.parametrize("computer", [Computer, Stepwise])
@pytest.mark.parametrize("name", CALLS)
def test_a_spec_alone_gives_its_result_again(name, computer):
    result = CALLS[name](fs.datasets.holzinger())
    again = computer()(result.spec)
    assert again.spec == result.spec
    assert repr(again) == repr(result)


@pytest.mark.parametrize("name", CALLS)
def test_editing_a_table_changes_no_result(name):
    data = fs.datasets.holzinger()
    result = CALLS[name](data)
    before = repr(result)
    tables = [data.responses, data.extra]
    tables += [
        getattr(result, key) for key in dir(result) if not key.startswith("_") and key != "scores"
    ]
    for table in tables:
        if isinstance(table, pd.DataFrame | pd.Series):
            table.iloc[:] = table.iloc[::-1].to_numpy()
        elif isinstance(table, dict | list):
            table.clear()
    assert repr(result) == repr(Computer()(result.spec)) == before
    assert data.responses.equals(fs.datasets.holzinger().responses)
