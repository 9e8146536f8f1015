"""Default calls on a real inventory: spi, 4,000 people and 135 items."""

import factorscope as fs
from tests.benchmarks.timing import best_time, header, line
from tests.shared import shared


def run(only):
    spi, keys = fs.read(shared("data/spi.csv")), shared("data/spi_keys.csv")
    cases = {
        "`suggest_k`": lambda: fs.suggest_k(spi).n_factors,
        "`ackwards`, 27 levels": lambda: fs.ackwards(spi, 27).edges,
        "`scales`, 32 scales": lambda: fs.scales(spi, keys).summary,
        "`validate`, 10 levels and 10 outcomes": lambda: (
            fs.validate(fs.ackwards(spi, 10), list(spi.extra)).r_squared
        ),
    }
    header("On spi", "Seconds")
    for name, call in cases.items():
        if only in name:
            line(name, f"{best_time(call, 1.0, 1):.2f}")
