"""Every verb on inputs of many sizes, each call in a process of its own so that memory counts.

A method sees only the matrix, so its cost adds to the correlation's. Each method is therefore timed
with Pearson correlations, and each correlation with the verb's default method.
"""

import io
import multiprocessing
import re
import resource
import sys
import warnings
from functools import partial
from time import perf_counter

import factorscope as fs
from tests.benchmarks.timing import header, line

SIZES = [(150, 12), (3000, 120), (20_000, 300), (100_000, 100), (1_000_000, 50)]
LIMIT = 30  # Seconds.
WARM_UP = fs.simulate()
METHODS = {"minres": {"method": "minres"}, "ML": {"method": "ml"}}
CORRELATIONS = {
    "Spearman": {"cor": "spearman"},
    "polychoric": {"cor": "polychoric"},
    "FIML": {"missing": "fiml"},
}


def simple(data):
    return 1 * (data.truth.loadings > 0)


def anchors(data):
    return fs.q_from_loadings(data.truth.loadings)


def two_models(d, k):
    fits = {name: fs.cfa(d, simple(d), orthogonal=name == "a") for name in "ab"}
    return fs.compare(**fits).tests


# Name: the call, and the options that it is also timed with.
VERBS = {
    "check_items": (lambda d, k: fs.check_items(d), {}),
    "ackwards, prune": (
        lambda d, k, **o: fs.ackwards(d, k, **o).prune().flagged,
        METHODS | CORRELATIONS,
    ),
    "efa, scores": (lambda d, k, **o: fs.efa(d, k, **o).scores, {"ML": METHODS["ML"]}),
    "suggest_k, 4 draws, no CD": (
        lambda d, k, **o: fs.suggest_k(d, n_iter=4, criteria=["pa_pc", "pa_fa", "map", "vss"], **o),
        CORRELATIONS,
    ),
    "comparison_data, 50 samples": (lambda d, k: fs.comparison_data(d, k, n_samples=50), {}),
    "comparability, 2 splits": (
        lambda d, k, **o: fs.comparability(d, k, n_splits=2, **o),
        METHODS | CORRELATIONS,
    ),
    "boot_edges, 4": (
        lambda d, k, **o: fs.ackwards(d, k, **o).boot_edges(4),
        METHODS | CORRELATIONS,
    ),
    "score_stability, 4": (
        lambda d, k, **o: fs.score_stability(d, k, n_boot=4, **o).summary("F1"),
        METHODS | CORRELATIONS,
    ),
    "vbfa": (
        lambda d, k, **o: fs.vbfa(d, anchors(d), **o).fit,
        {"local dependence": {"ld": True}},
    ),
    "pefa, 2 fits": (lambda d, k: fs.pefa(d, anchors(d), k, k + 1).table, {}),
    "cfa, SEs": (
        lambda d, k, **o: fs.cfa(d, simple(d), **o).parameters,
        {"robust": {"robust": True}},
    ),
    "compare, 2 fits": (two_models, {}),
}


def _child(call, data, k, pipe):
    warnings.simplefilter("ignore")
    sys.stderr = io.StringIO()
    fs.comparability(WARM_UP, 2)  # Or every cell would pay for imports and for starting BLAS.
    start = perf_counter()
    try:
        call(data, k)
    except fs.DataError:
        pipe.send("refused")
        return
    seconds = perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    over = peak > 3 * data.responses.size * 8 + 500 * 2**20
    pipe.send(f"{seconds:.{2 if seconds < 1 else 1}f}" + f" ({peak / 2**30:.1f} GB)" * over)


def _cell(call, data, k):
    fork = multiprocessing.get_context("fork")
    ours, theirs = fork.Pipe()
    process = fork.Process(target=_child, args=(call, data, k, theirs))
    process.start()
    theirs.close()
    result = ours.recv() if ours.poll(LIMIT) else f"> {LIMIT}"
    process.kill()
    process.join()
    return result


def _column(n, p, categories, calls):
    """Time each call on complete data, then with 5% missing."""
    k, halves = 3 if p < 20 else 5, []
    design = {"n_factors": k, "items_per_factor": p // k, "loading": 0.6, "phi": 0.3, "seed": n}
    for missing in (0, 0.05):
        data = fs.simulate(n, categories=categories, missing=missing, **design)
        halves.append(
            [
                "–" if name.endswith("FIML") and not missing else _cell(call, data, k)
                for name, call in calls.items()
            ]
        )
        del data
    return [" / ".join(pair) for pair in zip(*halves, strict=True)]


def run(only):
    for kind, categories in (("Ordinal", 5), ("Continuous", None)):
        calls = {
            name: partial(call, **options)
            for verb, (call, variants) in VERBS.items()
            for name, options in [(verb, {}), *((f"{verb}; {v}", o) for v, o in variants.items())]
            if re.search(only, f"{kind} {name}") and (categories or "polychoric" not in name)
        }
        if calls:
            columns = [_column(n, p, categories, calls) for n, p in SIZES]
            header(f"{kind} items", *(f"{n:,} × {p}" for n, p in SIZES))
            for cells in zip(calls, *columns, strict=True):
                line(*cells)
