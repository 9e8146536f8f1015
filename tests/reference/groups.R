# WLSMV fits and invariance steps on the bundled data. Run from this folder.
library(lavaan)
bundled <- function(name) read.csv(file.path("../../src/factorscope/data/bundled", name))
items <- c("C1", "C2", "C3", "C4", "N1", "N2", "N3", "N4")
bfi <- na.omit(bundled("bfi.csv")[c(items, "gender")])
bfi <- bfi[order(bfi$gender), ]
two <- "C =~ C1 + C2 + C3 + C4; N =~ N1 + N2 + N3 + N4"
scales <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
plain <- c(chisq = "chisq", df = "df", cfi = "cfi", rmsea = "rmsea")
scaled <- c(plain[1:2], chisq_scaled = "chisq.scaled", cfi_scaled = "cfi.scaled", rmsea_scaled = "rmsea.scaled")
measures <- function(fit, keys) as.list(setNames(unclass(fitMeasures(fit))[keys], names(keys)))
difference <- function(general, restricted) {
  test <- lavTestLRT(general, restricted)
  list(chisq_diff = test[2, "Chisq diff"], df_diff = test[2, "Df diff"])
}
steps <- function(fits, keys) {
  rows <- lapply(fits, measures, keys)
  for (i in seq_along(fits)[-1]) rows[[i]] <- c(rows[[i]], difference(fits[[i - 1]], fits[[i]]))
  rows
}

ordinal <- function(model, ...) cfa(model, bfi, ordered = items, ...)
fit <- ordinal(two, std.lv = TRUE)
freer <- ordinal(paste(two, "; N1 ~~ N2; C4 ~~ N4"), std.lv = TRUE)
rows <- subset(parTable(fit), free > 0)

kinds <- c("thresholds", "loadings", "intercepts")
by_gender <- lapply(c(configural = 0, thresholds = 1, metric = 2, scalar = 3), function(n) {
  syntax <- semTools::measEq.syntax(
    two, data = bfi, ordered = items, group = "gender", group.equal = if (n) kinds[1:n] else "",
    parameterization = "theta", ID.fac = "std.lv", ID.cat = "Wu.Estabrook.2016"
  )
  ordinal(as.character(syntax), group = "gender", parameterization = "theta")
})

kinds <- c("loadings", "intercepts", "residuals")
by_school <- lapply(c(configural = 0, metric = 1, scalar = 2, strict = 3), function(n) {
  cfa(scales, bundled("holzinger.csv"), group = "school", group.equal = if (n) kinds[1:n] else "")
})

cases <- list(
  wlsmv = list(fit = measures(fit, scaled), parameters = rows[c("lhs", "op", "rhs", "est", "se")]),
  wlsmv_difference = difference(freer, fit),
  ordinal_steps = steps(by_gender, scaled),
  ml_steps = steps(by_school, plain)
)
jsonlite::write_json(cases, "groups.json", auto_unbox = TRUE, digits = 6)
