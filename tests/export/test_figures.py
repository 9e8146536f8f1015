import pytest

import factorscope as fs

RESULTS = {
    "one level": lambda data: fs.ackwards(data, 1),
    "pruning": lambda data: fs.ackwards(data, 4).prune(),
    "comparability": lambda data: fs.comparability(data, 4, n_splits=10),
    "intervals": lambda data: fs.ackwards(data, 3).boot_edges(20),
    "efa": lambda data: fs.efa(data, 3),
    "retention": lambda data: fs.suggest_k(data, 3, n_iter=20),
    "profile": lambda data: fs.comparison_data(data, 2, n_samples=20, alpha=0.3),
    "stability": lambda data: fs.score_stability(data, 2, n_boot=10),
    "vbfa": lambda data: fs.vbfa(data, fs.efa(data, 3).to_q()),
    "pefa": lambda data: fs.pefa(data, fs.efa(data, 2).to_q(), 2, 3),
    "cfa": lambda data: fs.cfa(data, "N =~ N1 + N2 + N3; C =~ C1 + C2 + C4; N1 ~~ C4"),
    "comparison": lambda data: fs.compare(
        **{f"k{k}": fs.efa(data, k, method="ml") for k in (1, 2)}
    ),
    "items": fs.check_items,
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_describes_draws_and_saves_itself(name, bfi, tmp_path):
    result = RESULTS[name](bfi)
    assert "N = 2," in repr(result) and "N = 2," in result._repr_html_()
    assert result.chart().to_dict(validate=True)["datasets"]
    for kind, start in {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}.items():
        assert result.save_figure(tmp_path / f"figure.{kind}").read_bytes().startswith(start)
    assert result.explore().chart().to_dict(validate=False)["datasets"]


def test_a_refused_save_leaves_the_old_file(bfi, tmp_path):
    (tmp_path / "figure.docx").write_text("mine")
    with pytest.raises(fs.DataError, match="'svg', 'png'"):
        fs.ackwards(bfi, 2).save_figure(tmp_path / "figure.docx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
