from time import perf_counter


def best_time(call, seconds=2.0, at_least=3):
    """Return the best wall time of repeated calls, as the peers' times were taken."""
    times = []
    while len(times) < at_least or sum(times) < seconds:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times)


def header(*cells):
    print()
    line(*cells)
    line(*["---"] * len(cells))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def milliseconds(seconds):
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f}"
