"""The slower simulations behind figures in the docs."""

import factorscope as fs
from tests.analyses.test_cfa import rejection_rate
from tests.analyses.test_edge_intervals import coverage
from tests.analyses.test_recommendation import accuracy
from tests.benchmarks.timing import header, line
from tests.shared import table


def run(only):
    header("Simulation", "Result")
    for rule, share in accuracy(500).items():
        line(f"Right number of factors, {rule}", f"{share:.0%}")
    for n in (200, 1000):
        line(f"Coverage of 95% edge intervals, N = {n}", f"{coverage(n, 300, 1000):.1%}")
    line("Rejections of a true restriction at the 5% level", f"{rejection_rate(2000):.1%}")
    bfi = table("bfi25").dropna()
    verdicts = [fs.comparison_data(bfi, 8, alpha=0.3, seed=seed).n_factors for seed in range(20)]
    line("Comparison-data verdicts over 20 seeds", verdicts)
