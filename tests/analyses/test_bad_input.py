import numpy as np
import pytest

import factorscope as fs
from tests.synthetic import draw, implied, ordinal, simple_structure

DATA = draw(implied(simple_structure([3, 3])), 50)
FIRST = DATA.index < 25
RATED = ordinal(DATA)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DATA.assign(x2=3), "constant.*x2"),
        (DATA.assign(x2=np.nan), "Nobody answered x2"),
        (DATA.assign(x3=np.where(FIRST, np.inf, 1)), "infinite.*x3"),
        (DATA.assign(x4="yes"), "not numeric: x4.*'yes'"),
        (DATA.assign(x1=DATA.x1[FIRST], x5=DATA.x5[~FIRST]), "never observed together: x1 and x5"),
        (DATA.assign(x1=DATA.x1[FIRST], x5=DATA.x5.mask(FIRST, 1)), "x1 and x5.*constant"),
        (DATA.iloc[:2], "Too few rows"),
        (DATA.iloc[:0], "Too few rows"),
        (DATA.rename(columns={"x2": "x1"}), "repeated: x1"),
        (DATA.iloc[:, :1], "number of items"),
        (np.ones(5), "rows and columns"),
        ("survey.csv", "fs.read"),
        (DATA.cov(), "diagonal is not 1"),
        (RATED.mask(np.repeat(DATA.index.values[:, None] < 5, 6, 1), 99), "99 in x1.*1 to 5"),
        (RATED.assign(x3=RATED.x3.mask(DATA.index == 0, -9)), "-9 in x3 "),
    ],
)
def test_bad_data_names_the_cause(data, message):
    with pytest.raises(fs.DataError, match=message):
        fs.ackwards(data, 2)


@pytest.mark.parametrize("k", [0, 7, 2.5, "3", True])
def test_impossible_k(k):
    with pytest.raises(fs.DataError, match=r"k_max.*6 items"):
        fs.ackwards(DATA, k)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fs.ackwards(DATA, 2, cor="spearmann"), "Did you mean 'spearman'"),
        (lambda: fs.ackwards(DATA.iloc[:4], 4), "Too few rows"),
        (lambda: fs.ackwards(DATA, 2, n_obs=50), "n_obs"),
        (lambda: fs.ackwards(DATA.corr(), 2, cor="spearman"), "needs responses"),
        (lambda: fs.ackwards(DATA, 2).predict(DATA.drop(columns="x6")), "lack.*x6"),
        (lambda: fs.ackwards(RATED, 2).predict(RATED.replace(5, 99)), "99"),
        (
            lambda: fs.ackwards(fs.Dataset(RATED, missing_codes=-9), 2).predict(
                RATED.replace(5, 99)
            ),
            "99",
        ),
        (lambda: fs.ackwards(DATA, 2).prune(90), "threshold"),
        (lambda: fs.comparability(DATA.corr(), 2), "matrix has none"),
        (lambda: fs.comparability(DATA.iloc[:7], 3), "one half has 3"),
        (lambda: fs.comparability(DATA, 2, n_splits=10**9), "n_splits"),
        (lambda: fs.comparability(DATA, 2, by=DATA.index % 13), "2 to 12 groups"),
        (lambda: fs.comparability(DATA, 2, by="sex"), "sex"),
        (lambda: fs.Correlations([[1, 0.2], [0.3, 1]]), "disagree"),
        (lambda: fs.efa(DATA.iloc[:, :4], 2), "at most 1 common factor"),
        (lambda: fs.efa(DATA.assign(copy=DATA.x2), 2), "singular because x2, copy"),
        (lambda: fs.efa(DATA, 2, rotation="bifactor"), "3 or more"),
        (lambda: fs.efa(DATA, 2, cor="polychoric"), "at most 11 categories"),
        (lambda: fs.efa(RATED, 2, cor="polychoric", missing="fiml"), "FIML"),
        (lambda: fs.suggest_k(DATA, criteria=["kaiser"]), "kaiser"),
        (lambda: fs.comparison_data(DATA.corr()), "matrix has none"),
        (lambda: fs.comparison_data(fs.Embeddings(DATA)), "more dimensions than items"),
        (lambda: fs.comparability(fs.Embeddings(DATA.T), 2), "embeddings have none"),
        (lambda: fs.ackwards(DATA, 2).boot_edges(conf=95), "conf"),
        (lambda: fs.Correlations([[1, 2], [2, 1]]), "outside"),
    ],
)
def test_bad_arguments_name_the_cause(call, message):
    with pytest.raises(fs.DataError, match=message):
        call()


def test_a_misspelt_option_is_an_error():
    with pytest.raises(TypeError, match="nsplits"):
        fs.comparability(DATA, 2, nsplits=20)


def test_declared_codes_are_missing():
    coded = fs.Dataset(RATED.replace(5, 99), missing_codes=[99])
    assert fs.ackwards(coded, 2).loadings.equals(fs.ackwards(RATED.replace(5, np.nan), 2).loadings)


def test_a_total_score_is_named():
    with pytest.warns(fs.FactorscopeWarning, match="x1, x2, total are linearly dependent"):
        fs.ackwards(DATA.assign(total=DATA.x1 + DATA.x2), 2)


def test_smoothing_says_what_it_did():
    with pytest.warns(fs.FactorscopeWarning, match="smoothed"):
        h = fs.ackwards(np.array([[1, 0.9, 0.9], [0.9, 1, 0.1], [0.9, 0.1, 1]]), 1)
    assert "smallest eigenvalue -0.224" in h.notes[0]
