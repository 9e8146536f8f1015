"""The parameter table's defaults, and its numbers for one group and for several."""

from factorscope.models.groups import over_groups
from factorscope.models.measurement import Measurement
from factorscope.models.numbering import parameter_numbers, structure_of
from factorscope.models.syntax import Parameter, parse

ITEMS = list("abcdefyz")
TWO = "F =~ a + b + c; G =~ d + e + f"


def model(text):
    return Measurement.of(parse(text, ITEMS, ["age"]), ITEMS)


def covariances(text):
    return {str(p) for p in model(text).rows("~~") if p.lhs != p.rhs}


def test_only_first_causes_and_last_outcomes_correlate():
    assert covariances(TWO + "; F + G ~ age") == {"F ~~ G"}
    assert covariances(TWO + "; F ~ age; G ~ F") == set()
    assert covariances(TWO + "; G + y ~ F; a ~ age") == {"G ~~ y"}


def test_an_item_that_only_predicts_is_a_covariate():
    found = model(TWO + "; F ~ z + age; y ~ F")
    assert (found.items, found.covariates) == (tuple("abcdefy"), ("z", "age"))
    assert model(found.syntax) == found


def test_the_delta_parameterisation_has_thresholds_in_place_of_residual_variances():
    ordinal = model(TWO).with_thresholds(dict.fromkeys(ITEMS, 2))
    assert structure_of(ordinal, unit_variances=True).n_parameters == 6 + 1 + 12


def test_groups_share_the_kinds_held_equal():
    one = model(TWO).with_intercepts()
    assert structure_of(over_groups(one, 3)).n_parameters == 3 * 19
    tied = over_groups(one, 2, ["loadings", "intercepts"], free=[Parameter("c", "~1", "")])
    structure = structure_of(tied)
    assert structure.n_parameters == 2 * 19 - 6 - 5
    assert len(set(structure.places[0]) & set(structure.places[1])) == 11
    assert parameter_numbers(tied).max() + 1 == structure.n_parameters
