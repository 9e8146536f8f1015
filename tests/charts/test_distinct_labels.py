from hypothesis import given, settings
from hypothesis import strategies as st

from factorscope.text import distinct_labels

PIECES = st.sampled_from(
    ["How much do you agree: ", "item", "_", " ", "1", "2", "…", "#", "我觉得"]
)
NAMES = st.lists(st.lists(PIECES | st.text(max_size=5), max_size=8).map("".join), max_size=20)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(NAMES, st.integers(4, 40))
def test_labels_fit_and_differ_where_the_names_do(names, width):
    labels = distinct_labels(names, width)
    assert len(set(labels)) == len(set(names)) == len(set(zip(names, labels, strict=True)))
    for name, label in zip(names, labels, strict=True):
        assert len(label) <= width
        assert label == name or len(name) > width


def test_the_telling_part_stays_wherever_it_is():
    stem = "How much do you agree with the following statement"
    words = ["worry", "party", "order"]
    for pattern in ("{0} - {1}", "{1} - {0}", "{0} - {1} - {0}"):
        labels = distinct_labels([pattern.format(stem, word) for word in words], 20)
        assert all(word in label for word, label in zip(words, labels, strict=True))


def test_both_the_scale_and_the_number_stay():
    pairs = [(scale, n) for scale in ("Anger", "Worry") for n in range(1, 13)]
    labels = distinct_labels([f"{s} questionnaire, second wave, item {n}" for s, n in pairs], 20)
    for (scale, n), label in zip(pairs, labels, strict=True):
        assert label.startswith(scale)
        assert label.endswith(f"…{n}")


def test_names_that_differ_in_two_places_keep_both():
    ends = [
        "I often worry about things that may go wrong",
        "I like to keep all my things in good order",
    ]
    names = [f"Survey T{wave} of the panel study: {end}" for wave in (1, 2) for end in ends]
    for label, wave, word in zip(
        distinct_labels(names, 20), "1122", ["often", "like"] * 2, strict=True
    ):
        assert f"T{wave}" in label and word in label
