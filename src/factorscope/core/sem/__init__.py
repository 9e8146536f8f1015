"""Covariance structures, from the model to inference.

`ram` turns parameters into an implied matrix, and `likelihood` scores that matrix against data.
`objective` joins the two by the chain rule. `optimiser` climbs any objective from the values of
`start`, and `inference` and `identification` examine the result.

Shapes are written with p items and q cells, a cell being one entry of the model's matrices.
"""
