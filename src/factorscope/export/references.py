"""The bibliography, by citation. The list in docs/methods.md is tested against it."""

REFERENCES = {
    "Arbuckle, 1996": (
        "Arbuckle, J. L. (1996). Full information estimation in the presence of incomplete data."
        " In G. A. Marcoulides & R. E. Schumacker (Eds.), Advanced structural equation modeling:"
        " Issues and techniques (pp. 243–277). Erlbaum."
    ),
    "Asparouhov & Muthén, 2010": (
        "Asparouhov, T., & Muthén, B. (2010). Simple second order chi-square correction. Mplus"
        " technical appendix."
    ),
    "Bentler & Satorra, 2010": (
        "Bentler, P. M., & Satorra, A. (2010). Testing model nesting and equivalence."
        " Psychological Methods, 15(2), 111–123."
    ),
    "Brosseau-Liard & Savalei, 2014": (
        "Brosseau-Liard, P. E., & Savalei, V. (2014). Adjusting incremental fit indices for"
        " nonnormality. Multivariate Behavioral Research, 49(5), 460–470."
    ),
    "Brosseau-Liard et al., 2012": (
        "Brosseau-Liard, P. E., Savalei, V., & Li, L. (2012). An investigation of the sample"
        " performance of two nonnormality corrections for RMSEA. Multivariate Behavioral Research,"
        " 47(6), 904–930."
    ),
    "Chen, 2007": (
        "Chen, F. F. (2007). Sensitivity of goodness of fit indexes to lack of measurement"
        " invariance. Structural Equation Modeling, 14(3), 464–504."
    ),
    "Cronbach, 1951": (
        "Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests."
        " Psychometrika, 16(3), 297–334."
    ),
    "Everett, 1983": (
        "Everett, J. E. (1983). Factor comparability as a means of determining the number of"
        " factors and their rotation. Multivariate Behavioral Research, 18(2), 197–218."
    ),
    "Feldt, 1965": (
        "Feldt, L. S. (1965). The approximate sampling distribution of Kuder-Richardson"
        " reliability coefficient twenty. Psychometrika, 30(3), 357–370."
    ),
    "Forbes, 2023": (
        "Forbes, M. K. (2023). Improving hierarchical models of individual differences: An"
        " extension of Goldberg's bass-ackward method. Psychological Methods."
    ),
    "Goldberg, 2006": (
        "Goldberg, L. R. (2006). Doing it all bass-ackwards: The development of hierarchical"
        " factor structures from the top down. Journal of Research in Personality, 40(4), 347–358."
    ),
    "Green & Yang, 2009": (
        "Green, S. B., & Yang, Y. (2009). Reliability of summed item scores using structural"
        " equation modeling: An alternative to coefficient alpha. Psychometrika, 74(1), 155–167."
    ),
    "Horn, 1965": (
        "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis."
        " Psychometrika, 30(2), 179–185."
    ),
    "Jin & Chen, 2025": (
        "Jin, Y., & Chen, J. (2025). Regularized variational approximation for partially"
        " confirmatory factor analysis. Structural Equation Modeling."
    ),
    "McDonald, 1999": ("McDonald, R. P. (1999). Test theory: A unified treatment. Erlbaum."),
    "Muthén, 1984": (
        "Muthén, B. (1984). A general structural equation model with dichotomous, ordered"
        " categorical, and continuous latent variable indicators. Psychometrika, 49(1), 115–132."
    ),
    "Nye & Drasgow, 2011": (
        "Nye, C. D., & Drasgow, F. (2011). Effect size indices for analyses of measurement"
        " equivalence: Understanding the practical importance of differences between groups."
        " Journal of Applied Psychology, 96(5), 966–980."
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
    "Satorra, 2000": (
        "Satorra, A. (2000). Scaled and adjusted restricted tests in multi-sample analysis of"
        " moment structures. In R. D. H. Heijmans, D. S. G. Pollock, & A. Satorra (Eds.),"
        " Innovations in multivariate statistical analysis (pp. 233–247). Kluwer."
    ),
    "Satorra & Bentler, 1994": (
        "Satorra, A., & Bentler, P. M. (1994). Corrections to test statistics and standard errors"
        " in covariance structure analysis. In A. von Eye & C. C. Clogg (Eds.), Latent variables"
        " analysis: Applications for developmental research (pp. 399–419). Sage."
    ),
    "Satorra & Bentler, 2001": (
        "Satorra, A., & Bentler, P. M. (2001). A scaled difference chi-square test statistic for"
        " moment structure analysis. Psychometrika, 66(4), 507–514."
    ),
    "Savalei, 2021": (
        "Savalei, V. (2021). Improving fit indices in structural equation modeling with"
        " categorical data. Multivariate Behavioral Research, 56(3), 390–407."
    ),
    "Spearman, 1904": (
        "Spearman, C. (1904). The proof and measurement of association between two things. The"
        " American Journal of Psychology, 15(1), 72–101."
    ),
    "Stone, 1974": (
        "Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions."
        " Journal of the Royal Statistical Society: Series B, 36(2), 111–133."
    ),
    "Velicer, 1976": (
        "Velicer, W. F. (1976). Determining the number of components from the matrix of partial"
        " correlations. Psychometrika, 41(3), 321–327."
    ),
    "Wu & Estabrook, 2016": (
        "Wu, H., & Estabrook, R. (2016). Identification of confirmatory factor analysis models of"
        " different levels of invariance for ordered categorical outcomes. Psychometrika, 81(4),"
        " 1014–1045."
    ),
    "Yuan & Bentler, 2000": (
        "Yuan, K.-H., & Bentler, P. M. (2000). Three likelihood-based methods for mean and"
        " covariance structure analysis with nonnormal missing data. Sociological Methodology,"
        " 30(1), 165–200."
    ),
    "Zhang & Savalei, 2023": (
        "Zhang, X., & Savalei, V. (2023). New computations for RMSEA and CFI following FIML and TS"
        " estimation with missing data. Psychological Methods, 28(2), 263–283."
    ),
}


def cited_in(text: str) -> list[str]:
    """Return the entries that a text cites, in alphabetical order."""
    return sorted(entry for citation, entry in REFERENCES.items() if citation in text)
