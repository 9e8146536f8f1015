import pandas as pd
import pytest

import factorscope as fs
from factorscope.export.cells import to_csv


def test_csv_round_trip_keeps_text_as_text():
    q = pd.DataFrame([[1, -1], [0, 1]], ["=1+1", "焦虑"], ["@F", "it's, 50%"])
    content = to_csv(q).decode("utf-8-sig")
    assert "'=1+1,1,-1" in content
    grid = fs.q_grid(q.iloc[::-1, :1])
    grid.paste(content)
    assert grid.value.equals(q.iloc[::-1])


def test_a_bad_paste_changes_nothing():
    grid = fs.q_grid([[1, 0], [0, 1]])
    for text, message in {"1\t1\t1": "does not fit", "1\tx": "unknown code 'x'"}.items():
        with pytest.raises(fs.DataError, match=message):
            grid.paste(text)
    assert grid.value.to_numpy().tolist() == [[1, 0], [0, 1]]
