# Robust fits with covariates and groups, on the Holzinger data. Run from this folder.
library(lavaan)
d <- HolzingerSwineford1939
holes <- d
for (j in 1:9) holes[[paste0("x", j)]][(seq_len(nrow(d)) * (j + 1)) %% 23 == j] <- NA
scales <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
mimic <- paste(scales, "; visual + textual + speed ~ sex + ageyr; x3 ~ sex")
keys <- c(
  n_params = "npar", chisq = "chisq", df = "df", loglik = "logl", cfi = "cfi", srmr = "srmr",
  scaling = "chisq.scaling.factor", cfi_scaled = "cfi.scaled", cfi_robust = "cfi.robust",
  rmsea_scaled = "rmsea.scaled", rmsea_robust = "rmsea.robust",
  rmsea_lo = "rmsea.ci.lower", rmsea_hi_scaled = "rmsea.ci.upper.scaled",
  rmsea_lo_robust = "rmsea.ci.lower.robust", rmsea_hi_robust = "rmsea.ci.upper.robust"
)
record <- function(...) {
  fit <- cfa(..., std.lv = TRUE)
  rows <- parTable(fit)
  list(
    fit = as.list(setNames(unclass(fitMeasures(fit))[keys], names(keys))),
    parameters = rows[rows$free > 0, c("lhs", "op", "rhs", "group", "est", "se")]
  )
}
equal <- c("loadings", "intercepts")
cases <- list(
  mimic_mlm = record(mimic, d, estimator = "MLM"),
  mimic_mlr = record(mimic, d, estimator = "MLR"),
  mimic_mlr_holes = record(mimic, holes, estimator = "MLR", missing = "fiml"),
  scalar_mlm = record(scales, d, estimator = "MLM", group = "school", group.equal = equal),
  scalar_mlr = record(scales, d, estimator = "MLR", group = "school", group.equal = equal),
  scalar_mlr_holes = record(
    scales, holes, estimator = "MLR", missing = "fiml", group = "school", group.equal = equal
  )
)
jsonlite::write_json(cases, "ml.json", auto_unbox = TRUE, digits = 6)
