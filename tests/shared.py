"""Reference data from the folder beside the checkout, which users do not have."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).parents[2] / "shared"


def unavailable(reason):
    """Skip, unless this is CI, where nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(name):
    if not (SHARED / name).exists():
        unavailable(f"needs ../shared/{name}")
    return SHARED / name


def reference(name):
    return json.loads(shared(f"reference/{name}.json").read_text())


def table(name, **options):
    return pd.read_csv(shared(f"data/{name}.csv"), **options)


def frame(matrix):
    return pd.DataFrame(matrix["data"], matrix["index"], matrix["columns"])
