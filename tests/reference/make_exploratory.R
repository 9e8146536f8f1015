# Exploratory standard errors (lavaan) and Schmid-Leiman solutions (psych) on the bundled data.
# From the project's root: Rscript tests/reference/make_exploratory.R
suppressMessages({ library(psych); library(GPArotation); library(lavaan) })
set.seed(1)

bundled <- function(name) read.csv(sprintf("src/factorscope/data/bundled/%s.csv", name))[-1]
# values.py builds the same tables under the same names.
tables <- list(pupils = bundled("holzinger")[paste0("x", 1:9)])
tables$ten <- bundled("bfi")[1:600, c(1:5, 16:20)]
tables$binary <- as.data.frame(1 * (na.omit(tables$ten) > 3))

with_errors <- function(data, k, method, rotation, ...) {
  ordinal <- method == "wlsmv"
  # For oblique rotations, lavaan's default "bordered" errors miss the sampling SD by up to 15%.
  how <- if (rotation %in% c("varimax", "quartimax")) "bordered" else "delta"
  fit <- efa(tables[[data]], k, rotation = list(rotation, ...), rotation.se = how, ordered = ordinal,
             missing = if (ordinal) "pairwise" else "listwise", output = "lavaan")
  rows <- standardizedSolution(fit)
  rows <- rows[rows$op == "=~" | (rows$op == "~~" & rows$lhs != rows$rhs & rows$se > 1e-6), ]
  list(data = data, n_factors = k, method = method, rotation = rotation,
       chisq_scaled = if (ordinal) fitMeasures(fit)[["chisq.scaled"]],
       parameters = data.frame(rows[c("lhs", "op", "rhs")], std = rows$est.std, std_se = rows$se))
}
errors <- list(
  geomin = with_errors("ten", 2, "wlsmv", "geomin", geomin.epsilon = 0.01),
  varimax = with_errors("pupils", 3, "ml", "varimax", row.weights = "kaiser"),
  quartimax = with_errors("pupils", 3, "ml", "quartimax", orthogonal = TRUE, row.weights = "none"),
  holes = with_errors("ten", 2, "wlsmv", "oblimin"),
  binary = with_errors("binary", 2, "wlsmv", "varimax", row.weights = "kaiser")
)

general <- omega(cor(tables$pupils), 3, fm = "minres", plot = FALSE)
schmid_leiman <- list(loadings = unname(unclass(general$schmid$sl)[, 1:4]),
                      omega_h = general$omega_h, omega = general$omega.tot)

values <- list(errors = errors, schmid_leiman = schmid_leiman)
json <- jsonlite::toJSON(values, auto_unbox = TRUE, digits = I(7), null = "null")
writeLines(json, "tests/reference/exploratory.json")
