"""Run the benchmarks and print Markdown tables: python -m tests.benchmarks [SUITE[:CASE] ...]"""

import sys
from importlib import import_module

SUITES = (
    "peers",
    "inventory",
    "latency",
    "stability",
    "scale",
    "interfaces",
    "soak",
    "simulations",
)

for asked in sys.argv[1:] or SUITES:
    suite, _, only = asked.partition(":")
    if suite not in SUITES:
        sys.exit(f"Choose from {', '.join(SUITES)}.")
    import_module(f"tests.benchmarks.{suite}").run(only)
