from functools import cache

import pytest

import factorscope as fs

MAKERS = {
    "one level": lambda data: fs.ackwards(data, 1),
    "hierarchy": lambda data: fs.ackwards(data, 3),
    "pruning": lambda data: fs.ackwards(data, 4).prune(),
    "comparability": lambda data: fs.comparability(data, 4, n_splits=10),
    "intervals": lambda data: fs.ackwards(data, 3).boot_edges(20),
    "efa": lambda data: fs.efa(data, 3),
    "retention": lambda data: fs.suggest_k(data, 3, n_iter=20),
    "profile": lambda data: fs.comparison_data(data, 2, n_samples=20, alpha=0.3),
    "stability": lambda data: fs.score_stability(data, 2, n_boot=10),
    "vbfa": lambda data: fs.vbfa(data, fs.efa(data, 3).to_q()),
    "pefa": lambda data: fs.pefa(data, fs.efa(data, 2).to_q(), 2, 3),
    "cfa": lambda data: fs.cfa(data, "N =~ N1 + N2 + N3; C =~ C1 + C2 + C4; N1 ~~ C4"),
    "comparison": lambda data: fs.compare(
        **{f"k{k}": fs.efa(data, k, method="ml") for k in (1, 2)}
    ),
    "items": fs.check_items,
    "invariance": lambda data: fs.invariance(
        data, "N =~ N1 + N2 + N3; C =~ C1 + C2 + C4", by=[0, 1] * 1400
    ),
    "scales": lambda data: fs.scales(data, fs.efa(data, 3), n_boot=20),
    "validation": lambda data: fs.validate(fs.ackwards(data, 3), ["age", "gender"], n_folds=3),
}


@pytest.fixture(scope="session")
def fitted(bfi):
    """Return a result of the named kind, fitted once."""
    return cache(lambda name: MAKERS[name](bfi))
