import json
import os
import subprocess
import sys
import threading

from threadpoolctl import threadpool_info

from factorscope.execution.threads import one_blas_thread


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def overlap():
    """Leave the limit in the worker first, and in the main thread last. Return the counts seen."""
    before, entered, may_leave = blas_threads(), threading.Event(), threading.Event()

    def work():
        with one_blas_thread():
            entered.set()
            may_leave.wait()

    worker = threading.Thread(target=work)
    worker.start()
    entered.wait()
    with one_blas_thread():
        during = blas_threads()
        may_leave.set()
        worker.join()
    return before, during, blas_threads()


def test_blas_gets_its_threads_back_after_overlapping_calls():
    # In a process of its own, since the test runner itself holds BLAS to one thread.
    code = f"import json, runpy; print(json.dumps(runpy.run_path({__file__!r})['overlap']()))"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    before, during, after = json.loads(
        subprocess.check_output([sys.executable, "-c", code], env=environment)
    )
    assert set(during) == {1}
    assert after == before
