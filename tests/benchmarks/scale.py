"""Every verb on inputs of many sizes, each call in a process of its own so that memory counts."""

import io
import multiprocessing
import re
import resource
import sys
import warnings
from time import perf_counter

import factorscope as fs
from tests.benchmarks.timing import header, line

SIZES = [(150, 12), (3000, 120), (20_000, 300), (100_000, 100), (1_000_000, 50)]
KINDS = {
    "ordinal, complete": {"categories": 5},
    "ordinal, 5% missing": {"categories": 5, "missing": 0.05},
    "continuous, complete": {},
    "continuous, 5% missing": {"missing": 0.05},
}
LIMIT = 20  # Seconds.
POLY = {"cor": "polychoric"}
VERBS = {
    "check_items": lambda d, k: fs.check_items(d),
    "ackwards": lambda d, k: fs.ackwards(d, k).prune().flagged,
    "ackwards, Spearman": lambda d, k: fs.ackwards(d, k, cor="spearman"),
    "ackwards, polychoric": lambda d, k: fs.ackwards(d, k, **POLY),
    "ackwards, FIML": lambda d, k: fs.ackwards(d, k, missing="fiml"),
    "efa, minres, with scores": lambda d, k: fs.efa(d, k).scores,
    "efa, ML": lambda d, k: fs.efa(d, k, method="ml"),
    "suggest_k, 50 draws, no CD": lambda d, k: fs.suggest_k(
        d, n_iter=50, criteria=["pa_pc", "pa_fa", "map", "vss"]
    ),
    "comparison_data, 50 samples": lambda d, k: fs.comparison_data(d, k, n_samples=50),
    "comparability, 4 splits": lambda d, k: fs.comparability(d, k, n_splits=4),
    "boot_edges, 8": lambda d, k: fs.ackwards(d, k).boot_edges(8),
    "score_stability, 8": lambda d, k: fs.score_stability(d, k, n_boot=8).summary("F1"),
    "vbfa": lambda d, k: fs.vbfa(d, fs.q_from_loadings(d.truth.loadings)),
    "cfa, with SEs": lambda d, k: fs.cfa(d, 1 * (d.truth.loadings > 0)).parameters,
}


def _child(verb, data, k, pipe):
    warnings.simplefilter("ignore")
    sys.stderr = io.StringIO()
    start = perf_counter()
    try:
        VERBS[verb](data, k)
    except fs.DataError:
        pipe.send("n/a")
        return
    seconds, peak = (
        perf_counter() - start,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
    )
    over = peak > 3 * data.responses.size * 8 + 500 * 2**20
    pipe.send(f"{seconds:.{2 if seconds < 1 else 1}f}" + f" ({peak / 2**30:.1f} GB)" * over)


def _cell(verb, data, k):
    fork = multiprocessing.get_context("fork")
    ours, theirs = fork.Pipe()
    process = fork.Process(target=_child, args=(verb, data, k, theirs))
    process.start()
    theirs.close()
    result = ours.recv() if ours.poll(LIMIT) else f"> {LIMIT}"
    process.kill()
    process.join()
    return result


def run(only):
    fs.comparability(fs.simulate(), 4)  # So that no cell pays for an import.
    for kind, options in KINDS.items():
        verbs = [verb for verb in VERBS if re.search(only, f"{kind}: {verb}")]
        columns = []
        for n, p in SIZES if verbs else ():
            k = 3 if p < 20 else 5
            data = fs.simulate(
                n, n_factors=k, items_per_factor=p // k, loading=0.6, phi=0.3, seed=n, **options
            )
            columns.append([_cell(verb, data, k) for verb in verbs])
        if verbs:
            header(f"Seconds: {kind}", *(f"{n:,} × {p}" for n, p in SIZES))
        for verb, *cells in zip(verbs, *columns, strict=True):
            line(verb, *cells)
