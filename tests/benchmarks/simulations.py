"""The slower simulations behind figures in the docs."""

import factorscope as fs
from tests.analyses.test_cfa import rejection_rate
from tests.analyses.test_edge_intervals import coverage
from tests.analyses.test_invariance import rates as invariance_rates
from tests.analyses.test_recommendation import accuracy
from tests.benchmarks.timing import header, line
from tests.core.sem.test_ml import heavy_tailed_rates
from tests.shared import table


def run(only):
    header("Simulation", "Result")
    for rule, share in accuracy(500).items():
        line(f"Right number of factors, {rule}", f"{share:.0%}")
    for n in (200, 1000):
        line(f"Coverage of 95% edge intervals, N = {n}", f"{coverage(n, 300, 1000):.1%}")
    line("Rejections of a true restriction at the 5% level", f"{rejection_rate(2000):.1%}")
    for estimator, holes in (("ml", 0), ("mlm", 0), ("mlr", 0), ("mlr", 0.15)):
        rates = heavy_tailed_rates(estimator, holes, 1000)
        title = f"Heavy tails, {estimator}, {holes:.0%} holes: coverage, rejections"
        line(title, "{:.1%}, {:.1%}".format(*rates))
    for estimator in ("ml", "wlsmv"):
        for n_groups in (2, 3):
            title = f"Invariance, {estimator}, {n_groups} groups: rejections, coverage, item found"
            line(
                title, "{:.1%}, {:.1%}, {:.1%}".format(*invariance_rates(estimator, n_groups, 300))
            )
    bfi = table("bfi25").dropna()
    verdicts = [fs.comparison_data(bfi, 8, alpha=0.3, seed=seed).n_factors for seed in range(20)]
    line("Comparison-data verdicts over 20 seeds", verdicts)
