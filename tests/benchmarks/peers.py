"""Our time against the R peers' recorded time, scaled to this machine. Nothing is cached."""

from runpy import run_path
from statistics import geometric_mean

import factorscope as fs
from tests.benchmarks.timing import best_time, header, line, milliseconds
from tests.shared import reference, shared, table


def cases():
    """Each case goes from the user's table to the result's main tables."""
    bfi, forbes = table("bfi25").dropna(), table("forbes2023_cor", index_col=0)
    deep = fs.ackwards(forbes, 10)

    def tables(result, *names):
        return [getattr(result, name) for name in names]

    def hierarchy(data, k, **options):
        return tables(fs.ackwards(data, k, **options), "loadings", "edges", "variance")

    return {
        "hierarchy": lambda: hierarchy(bfi, 5),
        "hierarchy_155": lambda: hierarchy(forbes, 10),
        "prune_155": lambda: tables(deep.prune(), "flagged", "chains", "edges"),
        "comparability": lambda: fs.comparability(bfi, 7, n_splits=100).summary,
    }


def run(only):
    recorded = reference("peer_times")
    calibrate = run_path(shared("calibrate.py"))["calibrate"]
    scale = min(calibrate(), calibrate()) / recorded["calibration_seconds"]
    print(f"\nPeer times are the recorded ones times {scale:.2f}, this machine's calibration.")
    header("Case", "Peer (ms)", "Ours (ms)", "Ratio", "Floor")
    ratios = []
    for name, call in cases().items():
        if only in name:
            case, ours = recorded["cases"][name], best_time(call)
            ratios.append(case["seconds"] * scale / ours)
            floor = f"{case['floor']}x{'' if ratios[-1] >= case['floor'] else ' MISSED'}"
            peer = milliseconds(case["seconds"] * scale)
            line(name, peer, milliseconds(ours), f"{ratios[-1]:.1f}x", floor)
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f}x")
