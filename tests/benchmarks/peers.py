"""Our time against the R peers' time, timed now or scaled to this machine. Nothing is cached."""

import shutil
import subprocess
from runpy import run_path
from statistics import geometric_mean, median

import factorscope as fs
from tests.benchmarks.timing import best_time, header, line, milliseconds
from tests.shared import reference, shared, table


def cases():
    """Each case goes from the user's table to the result's main tables."""
    bfi, forbes = table("bfi25").dropna(), table("forbes2023_cor", index_col=0)
    vectors = fs.Embeddings(table("ipip50_embeddings", index_col=0))
    shallow = {method: fs.ackwards(bfi, 5, method=method) for method in ("pca", "minres")}
    sim, dependent, nlsy = table("sim18"), table("sim18_ld"), table("nlsy27")
    q, nlsy_q = table("sim18_q", index_col=0), table("nlsy27_q", index_col=0)
    everyone, five = table("bfi25"), reference("cfa")["big5"]["syntax"]
    spi = fs.read(shared("data/spi.csv")).responses
    deep = fs.ackwards(forbes, 10)
    gender = fs.datasets.bfi().extra["gender"].to_numpy()[bfi.index]
    two = reference("sem")["invariance"]["wlsmv"]["syntax"]

    def tables(result, *names):
        return [getattr(result, name) for name in names]

    def hierarchy(data, k, **options):
        return tables(fs.ackwards(data, k, **options), "loadings", "edges", "variance")

    return {
        "hierarchy": lambda: hierarchy(bfi, 5),
        "hierarchy_155": lambda: hierarchy(forbes, 10),
        "prune_155": lambda: tables(deep.prune(), "flagged", "chains", "edges"),
        "comparability": lambda: fs.comparability(bfi, 7, n_splits=100).summary,
        "hierarchy_155_minres": lambda: hierarchy(forbes, 10, method="minres"),
        "comparability_minres": lambda: (
            fs.comparability(bfi, 7, n_splits=20, method="minres").summary
        ),
        "boot_edges": lambda: shallow["pca"].boot_edges(1000).edges,
        "boot_edges_minres": lambda: shallow["minres"].boot_edges(200).edges,
        "suggest_k": lambda: tables(fs.suggest_k(bfi, 8, n_iter=20), "table", "suggested"),
        "parallel_analysis": lambda: fs.suggest_k(bfi, criteria="pa_pc", n_iter=1000).table,
        "vbfa": lambda: tables(fs.vbfa(sim, q), "loadings", "pip", "fit"),
        "vbfa_local_dependence": lambda: tables(fs.vbfa(dependent, q, ld=True), "loadings", "fit"),
        "vbfa_missing": lambda: tables(fs.vbfa(nlsy, nlsy_q), "loadings", "fit"),
        "pefa": lambda: fs.pefa(sim, q[["F1", "F2"]], 2, 6).table,
        "cfa": lambda: tables(fs.cfa(bfi, five), "parameters", "fit"),
        "cfa_fiml": lambda: tables(fs.cfa(everyone, five), "parameters", "fit"),
        "cfa_wlsmv": lambda: tables(fs.cfa(bfi, five, estimator="wlsmv"), "parameters", "fit"),
        "cfa_mlr_fiml": lambda: tables(
            fs.cfa(everyone, five, estimator="mlr"), "parameters", "fit"
        ),
        "invariance": lambda: fs.invariance(bfi, five, by=gender).table,
        "invariance_wlsmv": lambda: fs.invariance(bfi, two, by=gender, estimator="wlsmv").table,
        "polychoric": lambda: fs.correlations(bfi, cor="polychoric").matrix,
        "efa": lambda: tables(fs.efa(bfi, 5), "loadings", "phi", "fit"),
        "efa_se": lambda: tables(
            fs.efa(bfi, 5, method="ml", rotation="geomin"), "parameters", "fit"
        ),
        "efa_wlsmv": lambda: tables(
            fs.efa(bfi, 5, method="wlsmv", rotation="geomin"), "parameters", "fit"
        ),
        "comparison_data": lambda: fs.comparison_data(bfi, 8).table,
        "comparison_data_embeddings": lambda: fs.comparison_data(vectors, 10).table,
        "efa_135": lambda: tables(fs.efa(spi, 27), "loadings", "phi", "fit"),
        "comparability_135": lambda: fs.comparability(spi, 10, n_splits=200).summary,
        "comparability_135_minres": lambda: (
            fs.comparability(spi, 10, n_splits=200, method="minres").summary
        ),
        "comparison_data_135": lambda: fs.comparison_data(spi, 8, n_samples=500).table,
    }


IN_R = {
    "hierarchy": "psych::bassAckward(bfi, 5, fm = 'pca', rotate = 'varimax', plot = FALSE)",
    "hierarchy_155": "psych::bassAckward(forbes, 10, fm = 'pca', rotate = 'varimax', plot = FALSE)",
    "efa": "psych::fa(bfi, 5, fm = 'minres', rotate = 'oblimin')",
    "cfa": "lavaan::fitMeasures(lavaan::cfa(five, bfi, std.lv = TRUE))",
    "cfa_fiml": "lavaan::fitMeasures(lavaan::cfa(five, all, std.lv = TRUE, missing = 'ml'))",
}


def time_in_r(name):
    """Return the peer's best time now, if Rscript and the package are installed."""
    if name not in IN_R or not shutil.which("Rscript"):
        return None
    code = f"""
    all <- read.csv("{shared("data/bfi25.csv")}"); bfi <- na.omit(all)
    forbes <- as.matrix(read.csv("{shared("data/forbes2023_cor.csv")}", row.names = 1))
    five <- {reference("cfa")["big5"]["syntax"]!r}
    times <- c()
    while (length(times) < 2 || sum(times) < 3)
      times <- c(times, system.time({IN_R[name]}, FALSE)[[3]])
    cat("", min(times))"""
    done = subprocess.run(["Rscript", "-"], input=code, text=True, capture_output=True)
    return None if done.returncode else float(done.stdout.split()[-1])


def run(only):
    recorded = reference("peer_times")
    calibrate = run_path(shared("calibrate.py"))["calibrate"]
    scale = min(calibrate(), calibrate()) / recorded["calibration_seconds"]
    print(
        f"\nUnless timed, peer times are the recorded ones times {scale:.2f}, this machine's"
        " calibration."
    )
    header("Case", "Peer (ms)", "Ours (ms)", "Ratio", "Floor")
    ratios = []
    for name, call in cases().items():
        if only in name:
            case, ours, timed = recorded["cases"][name], best_time(call, 1.0), time_in_r(name)
            seconds = timed or case["seconds"] * scale
            ratios.append(seconds / ours)
            floor = f"{case['floor']}x{'' if ratios[-1] >= case['floor'] else ' MISSED'}"
            peer = milliseconds(seconds) + " (timed)" * bool(timed)
            line(name, peer, milliseconds(ours), f"{ratios[-1]:.1f}x", floor)
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f}x; median: {median(ratios):.1f}x")
