"""The values that make_values.R wrote, and the tables that it computed them from."""

import json
from functools import cache
from pathlib import Path

import numpy as np

import factorscope as fs

PSYCH, LAVAAN = (
    json.loads(Path(__file__).with_name(f"{name}.json").read_text()) for name in ("psych", "lavaan")
)


@cache
def tables():
    pupils, bfi = fs.datasets.holzinger().responses, fs.datasets.bfi().responses
    ten = bfi.iloc[:600].filter(regex="^[AN]")
    row, column = np.indices(pupils.shape) + 1
    return {
        "pupils": pupils,
        "complete": bfi.dropna(),
        "ten": ten,
        "ten_complete": ten.dropna(),
        "binary": 1.0 * (ten.dropna() > 3),
        "mixed": pupils.assign(x1=pupils["x1"] // 2, x4=pupils["x4"] // 2),
        "holes": pupils.mask((row + 3 * column) % 11 == 0),
    }
