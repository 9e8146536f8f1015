"""Score stability against a plain loop, on wide data, and in memory."""

import subprocess
import sys

import numpy as np
from scipy import optimize, stats
from statsmodels.multivariate.factor_rotation import rotate_factors
from statsmodels.multivariate.pca import PCA

import factorscope as fs
from tests.benchmarks.timing import best_time, header, line

LARGE = """
import re, time, numpy as np, factorscope as fs
rng = np.random.default_rng(0)
data = rng.standard_normal((100_000, 100))
data += rng.standard_normal((100_000, 5)).repeat(20, axis=1)
start = time.perf_counter()
fs.score_stability(data, 5).summary("F1")
# Not ru_maxrss, which a process inherits from its parent.
peak = int(re.search("VmHWM:[^0-9]*([0-9]+)", open("/proc/self/status").read())[1]) / 1024
print(f"{time.perf_counter() - start:.1f} s, peak {peak:.0f} MB")
"""


def plain_loop(data, k, n_boot):
    """Fill holes with means, refit with statsmodels, match, score and rank."""
    x, rng = data.fillna(data.mean()).to_numpy(), np.random.default_rng(0)

    def fit(rows):
        pca = PCA(rows, ncomp=k, method="eig")
        loadings = rotate_factors(pca.loadings * np.sqrt(pca.eigenvals / len(rows)), "varimax")[0]
        scores = (x - rows.mean(axis=0)) / rows.std(axis=0) @ np.linalg.pinv(loadings).T
        return loadings / np.linalg.norm(loadings, axis=0), scores

    reference, expected = fit(x)
    ranks, rho = [], []
    for _ in range(n_boot):
        loadings, scores = fit(x[rng.integers(len(x), size=len(x))])
        match = reference.T @ loadings
        order = optimize.linear_sum_assignment(-np.abs(match))
        scores = scores[:, order[1]] * np.sign(match[order])
        ranks.append(stats.rankdata(-scores, axis=0))
        rho.append([stats.spearmanr(a, b)[0] for a, b in zip(scores.T, expected.T, strict=True)])
    return np.quantile(ranks, [0.025, 0.975], axis=0), rho


def run(only):
    bfi, rng = fs.datasets.bfi(), np.random.default_rng(0)

    def ours(data, k, n_boot):
        result = fs.score_stability(data, k, n_boot=n_boot)
        return [result.summary(factor) for factor in result.factors], result.fits

    header("Score stability", "Result", "Target")
    fast = best_time(lambda: ours(bfi, 5, 500))
    slow = best_time(lambda: plain_loop(bfi.responses, 5, 500), 0, 1)
    line(
        "bfi, 500 resamples, all 5 factors",
        f"{fast:.2f} s, {slow / fast:.1f}x a statsmodels loop",
        "20x",
    )
    wide = rng.standard_normal((200, 5)).repeat(1000, axis=1) + rng.standard_normal((200, 5000))
    line(
        "200 x 5,000, 200 resamples", f"{best_time(lambda: ours(wide, 5, 200), 0, 1):.1f} s", "5 s"
    )
    large = subprocess.check_output(
        [sys.executable, "-c", LARGE], text=True, stderr=subprocess.DEVNULL
    )
    line("100,000 x 100, 500 resamples, one factor", large.strip(), "1 GB")
