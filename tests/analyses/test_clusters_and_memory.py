import os
import threading
import time
from functools import partial

import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.execution.replicates import map_chunks


@pytest.fixture(scope="module")
def client():
    options = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
    }
    with (
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as running,
    ):
        yield running


class Parcel:
    """Counts how often it is packed for sending."""

    packed = 0

    def __reduce__(self):
        Parcel.packed += 1
        return partial, (abs,)


def test_a_cluster_gives_the_local_results(client, bfi):
    def results():
        return [
            fs.comparability(bfi, 3, n_splits=120).draws,
            fs.score_stability(bfi, 2, n_boot=260).summary("F1").to_numpy(),
            fs.suggest_k(bfi, 3).table.to_numpy(),
        ]

    with joblib.parallel_config(backend="dask"):
        remote = results()
        assert os.getpid() not in set(map_chunks(lambda _: os.getpid(), list(range(8))))
    for ours, theirs in zip(results(), remote, strict=True):
        assert_allclose(theirs, ours, atol=1e-9)


def test_the_data_are_packed_once(client):
    Parcel.packed = 0
    with joblib.parallel_config(backend="dask"):
        assert list(map_chunks(Parcel(), list(range(-20, 0)))) == list(range(20, 0, -1))
    assert Parcel.packed == 1


def test_losing_a_worker_changes_nothing(client, bfi):
    h, lost = fs.ackwards(bfi, 5), []

    def kill_a_busy_worker():
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            time.sleep(0.01)
        lost.append(client.run(os.getpid, workers=busy[:1])[busy[0]])
        os.kill(lost[0], 9)

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    with joblib.parallel_config(backend="dask"):
        remote = h.boot_edges(4000).draws
    assert lost
    assert_allclose(remote, h.boot_edges(4000).draws, atol=1e-9)


def test_a_request_too_large_for_memory_is_refused_with_the_setting():
    data = fs.simulate(300, n_factors=10, items_per_factor=10)
    with pytest.raises(fs.DataError, match=r"GB of memory.*Lower n_boot"):
        fs.ackwards(data, 50).boot_edges(100_000)
