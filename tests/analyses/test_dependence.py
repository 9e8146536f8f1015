import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.errors import DataError

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 12))).add_prefix("x")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            pd.concat([DATA[:10]] * 20, ignore_index=True),
            "200 rows are repeats of only 10 distinct",
        ),
        (DATA.rank(axis=1), "add up to 78 in every row"),
        (DATA.sub(DATA.mean(axis=1), axis=0), "add up to 0 in every row"),
        (DATA.assign(score=DATA.x1 + DATA.x2 + DATA.x3), "score is a total or mean"),
        (DATA.assign(again=DATA.x1), "again is a copy of x1"),
        (DATA.assign(turned=6 - DATA.x1), "turned is a reversed copy of x1"),
    ],
)
def test_a_singular_matrix_is_explained(data, cause):
    with pytest.raises(DataError, match=cause):
        fs.efa(data, 2)
    with pytest.warns(match=cause):
        fs.correlations(data)
