"""The values that the public options take, so that editors can complete them."""

from typing import Literal

Method = Literal["pca", "minres", "ml", "pa"]
EfaMethod = Literal[Method, "wlsmv"]
Cor = Literal["pearson", "spearman", "polychoric"]
Missing = Literal["pairwise", "listwise", "fiml"]
ModelMissing = Literal["fiml", "listwise", "pairwise"]
Estimator = Literal["auto", "ml", "mlm", "mlr", "wlsmv"]
HierarchyRotation = Literal["varimax", "varimax-r", "oblimin", "geomin", "promax"]
Rotation = Literal[
    "none", "varimax", "varimax-r", "quartimax", "oblimin", "geomin", "promax", "bifactor"
]
EfaRotation = Literal[Rotation, "target"]
Criterion = Literal["pa_pc", "pa_fa", "map", "vss", "cd"]
PruningRule = Literal["direct", "adjacent"]
Variant = Literal["orthogonal", "one-factor", "higher-order", "bifactor"]
QDesign = Literal["anchor-zero", "anchor-only", "simple"]
