"""Model syntax. The expected parameters are those that lavaan::lavaanify lists."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factorscope.errors import DataError
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter as P
from factorscope.models.syntax import parse, quoted, read

ITEMS = ["x1", "x2", "x3", "x4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b ~ x + y", [P(a, "~", x) for a in "ab" for x in "xy"]),
        ("x ~ 1", [P("x", "~1", "")]),
        ("x ~ 0", [P("x", "~1", "", 0)]),
        ("x ~ 0*1 + f", [P("x", "~1", "", 0), P("x", "~", "f")]),
        ("x ~ a*1", [P("x", "~1", "", label="a")]),
        ("x | 0*t1 + t2", [P("x", "|", "t1", 0), P("x", "|", "t2")]),
        ("f =~ 1*x + a*x + a*y", [P("f", "=~", "x", 1), P("f", "=~", "y", 1)]),
        ("f =~ 0.5*a*x + a*y", [P("f", "=~", "x", 0.5), P("f", "=~", "y", 0.5)]),
        ("f =~ x + y; f =~ a*x", [P("f", "=~", "x", label="a"), P("f", "=~", "y")]),
        ("f =~ x + equal('f=~x')*y", [P("f", "=~", name, label="f=~x") for name in "xy"]),
        ("a + b ~~ a + b", [P("a", "~~", "a"), P("a", "~~", "b"), P("b", "~~", "b")]),
        ("f\n  =~ x # it's x\n\n  + y", [P("f", "=~", "x"), P("f", "=~", "y")]),
        ("f = ~ x +\r\n y", [P("f", "=~", "x"), P("f", "=~", "y")]),
        ("कारक =~ प्रश्न1 + ข้อที่2", [P("कारक", "=~", "प्रश्न1"), P("कारक", "=~", "ข้อที่2")]),
    ],
)
def test_statements(text, expected):
    assert [parameter for _, parameter in read(text)] == expected


@pytest.mark.parametrize(
    ("modifier", "fixed", "label"),
    [
        *((form, None, "a") for form in ["NA*a*", '"a"*', "label('a')*", "c(a)*", "NA*x + a*"]),
        *((form, None, None) for form in ["NA*", "start(.5)*", "start(-1)*", "0.5?", "(-1)?"]),
        *((form, -0.1, None) for form in ["(-0.1)*", "-.1*", "-1e-1 *", "c(-.1)*", "(-1/10)*"]),
        *((form, 2, None) for form in ["+2*", "fixed(2)*", "sqrt(4)*"]),
    ],
)
def test_modifiers(modifier, fixed, label):
    assert read(f"f =~ y + {modifier}x")[1:] == [(1, P("f", "=~", "x", fixed, label))]


@pytest.mark.parametrize(
    ("text", "variances"),
    [
        ("f =~ x1 + x2 + x3; f ~~ f", [1]),
        ("f =~ a*x1 + a*x2; f ~~ f", [1]),
        ("f =~ 1*x1 + x2 + x3; f ~~ f", [None]),
        ("f =~ x1 + x2 + x3; f ~~ NA*f", [None]),
        ("f =~ a*x1 + x2; g =~ a*x3 + x4; f ~~ f; g ~~ g", [1, None]),
        ("f =~ a*x1 + x2; g =~ a*x3 + x4; f ~~ f", [None, 1]),
    ],
)
def test_a_plain_variance_is_free_only_if_something_else_sets_the_scale(text, variances):
    model = Measurement.of(parse(text, ITEMS), ITEMS)
    assert [p.fixed for p in model.parameters if p.lhs == p.rhs in model.factors] == variances


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("d := a - b", "defined parameters"),
        ("a == b", "one label"),
        ("group: 1", "blocks"),
        ("model <- 'g =~ x4'", "R code"),
        ("g =~ c(1, 2)*x4", "one for each group"),
        ("g =~ lower(0)*x4", r"lower\(\)"),
        ("g =~ (1*x4", "brackets"),
        ("g =~ 1e999*x4", "a number or a label"),
        ("g =~ (1/0)*x4", "a number or a label"),
        ("g =~ 1*x4 + 2*x4", "two different values"),
        ("g =~ a*b*x4", "two different labels"),
        ("g =~ 1*a*x4 + 2*a*x3", "label 'a' is fixed at two"),
        ("g =~ equal('f=~x9')*x4", "names no other"),
        ("g =~ 1", "intercept"),
        ("x1 ~ 3", r"3\*1"),
        ("x1 ~ x1", "on itself"),
        ("f ~ aeg", "Did you mean 'age'"),
        ("age ~ f", "only on the right of ~"),
        ("f | t1", "thresholds belong to items"),
        ("x4", "expected =~"),
        ("g =~ x4 +\nh =~ x3", "do not end it with +"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(statement, cause):
    with pytest.raises(DataError, match=f"Line 2: .*{cause}"):
        parse(f"f =~ x1 + x2 + x3\n{statement}", ITEMS, ["age"])


NAMES = st.text(st.characters(exclude_characters="`\r\n"), min_size=1, max_size=5)
MODIFIERS = st.one_of(
    st.just((None, None)),
    st.tuples(st.integers(-300, 300).map(lambda n: n / 100), st.none()),
    st.tuples(st.none(), st.sampled_from(["a", "b", "a b", "NA", "1"])),
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(NAMES, min_size=7, max_size=7, unique=True), st.data())
def test_a_model_survives_being_written_and_read(names, data):
    f, g, covariate, *items = names
    cells = [(factor, "=~", item) for factor, item in zip([f, f, g, g], items, strict=True)]
    optional = [(g, "~", f), (f, "~", covariate), (items[0], "~", covariate), (g, "~~", g)]
    optional += [(items[0], "~~", items[2]), (items[1], "~1", "")]
    cells += data.draw(st.lists(st.sampled_from(optional), unique=True))
    model = Measurement.of([P(*cell, *data.draw(MODIFIERS)) for cell in cells], items)
    again = Measurement.of(parse(model.syntax, items, [covariate]), items)
    assert set(again.parameters) == set(model.parameters)
    assert read(f"{quoted(f)} ~ 1") == [(1, P(f, "~1", ""))]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"+*~|()?;,'`1\n", "=~", "x1", "f", "NA", "c"]), max_size=9))
def test_any_text_is_read_or_refused_with_a_message(pieces):
    try:
        outcome = str(parse("f =~ x2 + " + " ".join(pieces), ITEMS)[0])
    except DataError as error:
        outcome = str(error)
    assert outcome.startswith(("f =~ x2", "Line "))
