"""The reward regression and the propensity regression, on one design matrix.

These modules import SciPy, which is slow to load, so import them only where a model is fitted.
"""
