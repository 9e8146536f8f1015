"""Covariance structures, from the model to inference.

`ram` turns parameters into an implied matrix, and `likelihood` scores that matrix against data.
`objective` joins the two by the chain rule. `optimiser` climbs any objective from the values of
`start`. `means` adds intercepts, and `fitted` sums over groups. `ml` puts these together, with
`robust`, `score_tests` and `ml_indices`; `wls` does the same for ordinal items.

Shapes are written with p items and q cells, a cell being one entry of the model's matrices.
"""
