"""One rule finds the general factor, for reliability, variants and the path diagram."""

import pytest

from factorscope.analyses.cfa_fit import as_measurement

ITEMS = list("abcdef")
GROUPS = "A =~ a + b; B =~ c + d; C =~ e + f"
ALL = "a + b + c + d + e + f"
STYLE = "style =~ " + " + ".join(f"1*{item}" for item in ITEMS)


@pytest.mark.parametrize(
    ("syntax", "orthogonal", "general"),
    [
        (GROUPS, True, None),
        (f"G =~ {ALL}", False, None),
        (f"{GROUPS}; G =~ {ALL}", True, "G"),
        (f"{GROUPS}; G =~ {ALL}", False, None),
        (f"{GROUPS}; G =~ 0*{ALL}", True, None),
        (f"{GROUPS}; G =~ A + B + C", False, "G"),
        (f"{STYLE}; {GROUPS}; G =~ {ALL}", True, "G"),
    ],
)
def test_it_reaches_every_item_and_covaries_with_no_other(syntax, orthogonal, general):
    assert as_measurement(syntax, ITEMS, orthogonal=orthogonal).general_factor == general


def test_a_variant_replaces_it():
    bifactor = as_measurement(f"{GROUPS}; G =~ {ALL}", ITEMS, orthogonal=True)
    assert bifactor.variant("higher-order").factors == ("A", "B", "C", "g")
