"""The bibliography, by citation. The list in docs/methods.md is tested against it."""

REFERENCES = {
    "Bentler & Satorra, 2010": (
        "Bentler, P. M., & Satorra, A. (2010). Testing model nesting and equivalence. Psychological"
        " Methods, 15(2), 111–123."
    ),
    "Everett, 1983": (
        "Everett, J. E. (1983). Factor comparability as a means of determining the number of"
        " factors and their rotation. Multivariate Behavioral Research, 18(2), 197–218."
    ),
    "Forbes, 2023": (
        "Forbes, M. K. (2023). Improving hierarchical models of individual differences: An"
        " extension of Goldberg's bass-ackward method. Psychological Methods."
    ),
    "Goldberg, 2006": (
        "Goldberg, L. R. (2006). Doing it all bass-ackwards: The development of hierarchical factor"
        " structures from the top down. Journal of Research in Personality, 40(4), 347–358."
    ),
    "Horn, 1965": (
        "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis."
        " Psychometrika, 30(2), 179–185."
    ),
    "Jin & Chen, 2025": (
        "Jin, Y., & Chen, J. (2025). Regularized variational approximation for partially"
        " confirmatory factor analysis. Structural Equation Modeling."
    ),
    "Revelle & Rocklin, 1979": (
        "Revelle, W., & Rocklin, T. (1979). Very simple structure: An alternative procedure for"
        " estimating the optimal number of interpretable factors. Multivariate Behavioral Research,"
        " 14(4), 403–414."
    ),
    "Ruscio & Roche, 2012": (
        "Ruscio, J., & Roche, B. (2012). Determining the number of factors to retain in an"
        " exploratory factor analysis using comparison data of known factorial structure."
        " Psychological Assessment, 24(2), 282–292."
    ),
    "Satorra & Bentler, 2001": (
        "Satorra, A., & Bentler, P. M. (2001). A scaled difference chi-square test statistic for"
        " moment structure analysis. Psychometrika, 66(4), 507–514."
    ),
    "Velicer, 1976": (
        "Velicer, W. F. (1976). Determining the number of components from the matrix of partial"
        " correlations. Psychometrika, 41(3), 321–327."
    ),
}


def cited_in(text: str) -> list[str]:
    """Return the entries that a text cites, in alphabetical order."""
    return sorted(entry for citation, entry in REFERENCES.items() if citation in text)
