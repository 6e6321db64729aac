"""Independent posteriors, one for each arm, and the probability that an arm's sample is highest."""

from math import inf, ldexp
from typing import NamedTuple

import numpy as np

from pybandit.core.arrays import FloatArray, IntArray
from pybandit.numerics.elementary import exp, log
from pybandit.numerics.quadrature import MIN_PROBABILITY, Variable, integrate_maximum

_MIN_SD, _MAX_SD = 1e-300, 1e300
_MIN_SD_RATIO = 1e-4  # beside a normal this much wider, another is a point mass
_MAX_GAP = 12.0  # in standard deviations, beyond which the probability is below `MIN_PROBABILITY`
_MAX_LOGIT_WIDTH = 2.0  # with a shape below 1, the density still has features of this width
_MIN_NORMAL_SHAPE = 1e10  # above this, a log density's rounding error exceeds its skewness


class NormalPosteriors(NamedTuple):
    """The distributions of `means + sds * z`, for independent standard normal z.

    An entry of `sds` may be 0 or infinite, and one of `means` may be +inf where `sds` is finite.
    The samples can then tie, and ties go to the lowest arm.
    """

    means: FloatArray
    sds: FloatArray

    def compute_propensity(self, offered: IntArray, arm: int) -> float:
        """Compute the probability that `arm` has the highest sample among the `offered` arms."""
        means, sds, index = self.means[offered], self.sds[offered], int(offered.searchsorted(arm))
        if inf in (means.item(index), sds.item(index)):
            return _compute_infinite_propensity(means, sds, index)
        variables = _standardize(means.tolist(), sds.tolist(), index)

        def compute_log_density(arms: slice, nodes: FloatArray) -> FloatArray:
            return _compute_normal_log_density(variables[arms], nodes)

        return integrate_maximum(variables, compute_log_density, index)


class BetaPosteriors(NamedTuple):
    """The distributions Beta(alpha, beta), for shapes of at least 0.01."""

    alphas: FloatArray
    betas: FloatArray

    def compute_propensity(self, offered: IntArray, arm: int) -> float:
        """Compute the probability that `arm` has the highest sample among the `offered` arms."""
        # The logit of a sample has a smooth, log-concave density for all shapes.
        alphas, betas = self.alphas[offered], self.betas[offered]
        modes, variances = log(alphas / betas), 1 / alphas + 1 / betas
        sds = np.sqrt(variances)
        # The tails are exponential, with rates alpha and beta.
        widths, radii = np.minimum(sds, _MAX_LOGIT_WIDTH), 4 * sds + 8 * variances
        variables = list(zip(modes.tolist(), widths.tolist(), radii.tolist(), strict=True))
        is_normal = np.minimum(alphas, betas) > _MIN_NORMAL_SHAPE

        def compute_log_density(arms: slice, nodes: FloatArray) -> FloatArray:
            log_x, log_complement = _compute_log_sigmoids(nodes)
            logs = alphas[arms, None] * log_x + betas[arms, None] * log_complement
            if (rows := is_normal[arms]).any():
                logs[rows] = _compute_normal_log_density(variables[arms], nodes)[rows]
            return logs

        return integrate_maximum(variables, compute_log_density, int(offered.searchsorted(arm)))


type Posteriors = NormalPosteriors | BetaPosteriors


def _compute_infinite_propensity(means: FloatArray, sds: FloatArray, index: int) -> float:
    """The probability of being the first sample of +inf, or the first if all samples are -inf."""
    if (means[:index] == inf).any():
        return MIN_PROBABILITY
    is_infinite = sds == inf
    probability = ldexp(1.0, -int(is_infinite[: index + 1].sum()))
    if index == 0 and is_infinite.all():
        probability += ldexp(1.0, -len(sds))
    return max(probability, MIN_PROBABILITY)


def _standardize(means: list[float], sds: list[float], index: int) -> list[Variable]:
    """Standardize the normals by that of `index`, with limits that keep the grid small."""
    own_mean, own_sd, variables = means[index], min(max(sds[index], _MIN_SD), _MAX_SD), []
    is_constant = own_mean + sds[index] == own_mean
    for i, (mean, sd) in enumerate(zip(means, sds, strict=True)):
        gap = mean - own_mean
        if is_constant and i != index and mean + sd == mean == own_mean:
            gap = inf if i < index else -inf
        sd = _MIN_SD if sd < _MIN_SD else _MAX_SD if sd > _MAX_SD else sd
        unit, max_gap = max(sd * _MIN_SD_RATIO, own_sd), _MAX_GAP * (sd + own_sd)
        gap = -max_gap if gap < -max_gap else max_gap if gap > max_gap else gap
        width = max(sd / unit, _MIN_SD_RATIO)
        variables.append((gap / unit, width, 5 * width))
    return variables


def _compute_normal_log_density(variables: list[Variable], nodes: FloatArray) -> FloatArray:
    gaps: FloatArray = nodes - np.array([mode for mode, _, _ in variables])[:, None]
    coefficients: FloatArray = np.array([-0.5 / (width * width) for _, width, _ in variables])
    return gaps * gaps * coefficients[:, None]


def _compute_log_sigmoids(logits: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return ln x and ln(1 - x), each with a small relative error."""
    odds = exp(-abs(logits))
    rounded = 1 + odds
    log1p = log(rounded) + (odds - (rounded - 1))
    return np.minimum(logits, 0.0) - log1p, np.minimum(-logits, 0.0) - log1p
