# What psych, GPArotation and lavaan compute on the bundled data. From the project's root:
#   Rscript tests/reference/make_values.R
# To add a confirmatory case, add a line to `confirmatory`: its tests are found by its name.
suppressMessages({ library(psych); library(GPArotation); library(lavaan) })
set.seed(1)

bundled <- function(name) read.csv(sprintf("src/factorscope/data/bundled/%s.csv", name))[-1]
# values.py builds the same tables under the same names.
tables <- list(pupils = bundled("holzinger")[paste0("x", 1:9)], bfi = bundled("bfi")[1:25])
tables$complete <- na.omit(tables$bfi)
tables$ten <- tables$bfi[1:600, c(1:5, 16:20)]
tables$ten_complete <- na.omit(tables$ten)
tables$binary <- as.data.frame(1 * (tables$ten_complete > 3))
tables$mixed <- transform(tables$pupils, x1 = floor(x1 / 2), x4 = floor(x4 / 2))
tables$holes <- tables$pupils
tables$holes[outer(1:301, 1:9, function(i, j) (i + 3 * j) %% 11 == 0)] <- NA

plain <- function(x) matrix(as.numeric(x), nrow(x))
save_values <- function(name, values) {
  packages <- c("base", "psych", "GPArotation", "lavaan")
  values$versions <- sapply(packages, function(p) format(packageVersion(p)), simplify = FALSE)
  json <- jsonlite::toJSON(values, auto_unbox = TRUE, digits = I(8), dataframe = "columns", na = "null")
  writeLines(json, sprintf("tests/reference/%s.json", name))
}

# Correlations ----
correlation <- function(data, options, r) list(data = data, options = options, r = r[lower.tri(r)])
latent <- function(data, ordered = names(tables[[data]]))
  correlation(data, list(cor = "polychoric"), lavCor(tables[[data]], ordered = ordered))
correlations <- with(tables, list(
  pearson = correlation("ten", list(cor = "pearson"), cor(ten, use = "pairwise")),
  listwise = correlation("ten", list(missing = "listwise"), cor(ten_complete)),
  spearman = correlation("ten_complete", list(cor = "spearman"), cor(ten_complete, method = "spearman")),
  polychoric = latent("ten_complete"),
  tetrachoric = latent("binary"),
  polyserial = latent("mixed", c("x1", "x4")),
  fiml = correlation("holes", list(missing = "fiml"), lavCor(holes, missing = "ml"))
))

# Exploratory fits ----
extract <- function(x, k, method, ...) {
  if (method == "pca") principal(x, k, rotate = "none") else fa(x, k, fm = method, rotate = "none", ...)
}
best_of <- function(rotate, ...) function(a) rotate(a, eps = 1e-6, maxit = 5000, randomStarts = 10, ...)
kaiser <- function(a) varimax(a, eps = 1e-14)
rotations <- list(
  none = function(a) list(loadings = a),
  varimax = kaiser,
  "varimax-r" = varimax,
  quartimax = best_of(quartimax),
  oblimin = best_of(oblimin),
  geomin = best_of(geominQ, delta = .01),
  bifactor = best_of(bifactorT),
  promax = function(a) {
    turned <- promax(plain(kaiser(a)$loadings), m = 4)
    list(loadings = turned$loadings, Phi = solve(crossprod(turned$rotmat)))
  }
)
exploratory <- function(data, k, method, rotation) {
  x <- tables[[data]]
  fit <- extract(x, k, method)
  turned <- rotations[[rotation]](plain(fit$loadings))
  loadings <- plain(turned$loadings)
  phi <- if (is.null(turned$Phi)) diag(k) else plain(turned$Phi)
  scored <- factor.scores(x, loadings, Phi = phi, method = if (method == "pca") "Thurstone" else "tenBerge")
  list(
    data = data, options = list(n_factors = k, method = method, rotation = rotation),
    loadings = loadings, phi = phi, weights = plain(scored$weights), scores = plain(scored$scores[1:3, ]),
    fit = if (method != "pca") list(chisq = fit$STATISTIC, df = fit$dof, rmsea = fit$RMSEA[[1]], tli = fit$TLI)
  )
}
efa <- list(bfi_ml_geomin = exploratory("complete", 5, "ml", "geomin"),
            bfi_minres_oblimin = exploratory("complete", 5, "minres", "oblimin"))
for (method in c("pca", "minres", "ml")) for (rotation in names(rotations))
  efa[[paste(method, rotation, sep = "_")]] <- exploratory("pupils", 3, method, rotation)

# A hierarchy's edges are the correlations of its levels' scores.
hierarchy <- function(method) {
  x <- tables$complete
  levels <- lapply(1:4, function(k) {
    a <- plain(extract(x, k, method)$loadings)
    if (k > 1) plain(kaiser(a)$loadings) else a
  })
  scores <- lapply(levels, function(a) factor.scores(x, a, method = "tenBerge")$scores)
  list(loadings = do.call(cbind, levels), r = plain(cor(do.call(cbind, scores))))
}

r <- cor(tables$complete)
n <- nrow(tables$complete)
reduced <- r
diag(reduced) <- fa(r, 1, fm = "minres")$communality
map <- vss(r, 6, fm = "pc", n.obs = n, plot = FALSE)$map
# vss() stops its varimax early, which moves VSS-2 by .004 at six factors.
simple_fit <- function(k, complexity) {
  if (k < complexity) return(0)
  a <- plain(extract(r, k, "pca")$loadings)
  if (k > 1) a <- plain(kaiser(a)$loadings)
  factor.fit(r, a * (abs(a) >= apply(abs(a), 1, function(row) sort(row, TRUE)[complexity])))
}
save_values("psych", list(
  correlations = correlations, efa = efa,
  hierarchy = sapply(c("pca", "minres", "ml"), hierarchy, simplify = FALSE),
  adequacy = list(kmo = KMO(r)$MSA, items = unname(KMO(r)$MSAi), bartlett = cortest.bartlett(r, n)),
  retention = list(eigenvalue = eigen(r)$values[1:6], fa_eigenvalue = eigen(reduced)$values[1:6],
                   map = map, vss1 = sapply(1:6, simple_fit, 1), vss2 = sapply(1:6, simple_fit, 2))
))

# Confirmatory fits ----
three <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
# `options` are factorscope's arguments, and `...` are lavaan's for the same fit.
case <- function(data, model, options = NULL, ...) {
  fit <- do.call(cfa, list(model, tables[[data]], std.lv = TRUE, ...))
  list(data = data, model = model, options = options, fit = fit)
}
confirmatory <- list(
  oblique = case("pupils", three),
  orthogonal = case("pupils", three, list(orthogonal = TRUE), orthogonal = TRUE),
  residual_pair = case("pupils", paste(three, "; x7 ~~ x8")),
  equal_loadings = case("pupils", sub("x5 + x6", "a*x5 + a*x6", three, fixed = TRUE)),
  higher_order = case("pupils", paste(three, "; g =~ visual + textual + speed")),
  fiml = case("holes", three, missing = "ml"),
  listwise = case("ten", "A =~ A2 + A1 + A3 + A4 + A5; N =~ N1 + N2 + N3 + N4 + N5", list(missing = "listwise")),
  mlm = case("pupils", three, list(robust = TRUE), estimator = "MLM"),
  mlm_orthogonal = case("pupils", three, list(robust = TRUE, orthogonal = TRUE), estimator = "MLM", orthogonal = TRUE)
)
measures <- c(chisq = "chisq", df = "df", p = "pvalue", loglik = "logl", n_params = "npar", aic = "aic",
              bic = "bic", srmr = "srmr", scaling = "chisq.scaling.factor", chisq_scaled = "chisq.scaled")
indices <- c(cfi = "cfi", tli = "tli", rmsea = "rmsea", rmsea_lo = "rmsea.ci.lower", rmsea_hi = "rmsea.ci.upper")
measures <- c(measures, indices)
for (kind in c("scaled", "robust")) measures[paste(names(indices), kind, sep = "_")] <- paste(indices, kind, sep = ".")

describe <- function(case) {
  fit <- case$fit
  found <- fitMeasures(fit)
  known <- measures[measures %in% names(found)]
  if (!"scaling" %in% names(known)) known <- known[!grepl("robust", known)]
  parameters <- parameterEstimates(fit, standardized = TRUE)
  parameters$std <- parameters$std.all
  parameters <- parameters[parameters$op != "~1" | parameters$se > 0, c("lhs", "op", "rhs", "est", "se", "std")]
  changes <- head(modindices(fit, sort. = TRUE), 8)[c("lhs", "op", "rhs", "mi", "epc")]
  rownames(parameters) <- rownames(changes) <- NULL
  case$fit <- as.list(setNames(found[known], names(known)))
  c(case, list(parameters = parameters, changes = changes, scores = plain(lavPredict(fit)[1:3, ])))
}
difference <- function(restricted, general) {
  test <- lavTestLRT(confirmatory[[general]]$fit, confirmatory[[restricted]]$fit)[2, ]
  list(restricted = restricted, general = general,
       chisq = test[["Chisq diff"]], df = test[["Df diff"]], p = test[["Pr(>Chisq)"]])
}
scales <- list(visual = 1:3, textual = 4:6, speed = 7:9, total = 1:9)
oblique <- confirmatory$oblique$fit
common <- fitted(oblique)$cov - lavInspect(oblique, "est")$theta
save_values("lavaan", list(
  cfa = lapply(confirmatory, describe),
  differences = list(plain = difference("orthogonal", "oblique"), equal = difference("equal_loadings", "oblique"),
                     scaled = difference("mlm_orthogonal", "mlm")),
  reliability = list(
    alpha = lapply(scales, function(j) psych::alpha(tables$pupils[j], warnings = FALSE)$total$raw_alpha),
    omega = lapply(scales, function(j) sum(common[j, j]) / sum(fitted(oblique)$cov[j, j]))
  )
))
