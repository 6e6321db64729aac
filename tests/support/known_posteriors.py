"""Posteriors for Thompson sampling, and each arm's probability by SciPy on a dense grid."""

import numpy as np
from scipy import integrate, special

_Z = np.linspace(-9, 9, 241)


def integrate_normal(means, sds, arm):
    """P(`arm` is the maximum) for finite, positive `sds`."""
    means, sds = means[:, None] - means[arm], sds[:, None]
    grid = np.unique(means + sds * _Z)
    z = (grid - means) / sds
    return _integrate(special.ndtr(z), special.ndtr(-z[arm]), arm)


def integrate_beta(alphas, betas, arm):
    """P(`arm` is the maximum), integrated over the logit."""
    a, b = alphas[:, None], betas[:, None]
    modes, sds = np.log(a / b), np.sqrt(1 / a + 1 / b)
    grid = np.append(modes + np.minimum(sds, 2) * _Z, _Z * 4)
    grid = (
        np.unique(np.append(grid, np.sinh(_Z))) if min(a.min(), b.min()) < 30 else np.unique(grid)
    )
    return _integrate(
        _compute_logit_cdf(a, b, grid), _compute_logit_cdf(b[arm], a[arm], -grid), arm
    )


def _compute_logit_cdf(a, b, logits):
    a, b = np.where(logits < 0, a, b), np.where(logits < 0, b, a)
    x = special.expit(-np.minimum(abs(logits), 600))
    # Beyond a logit of 600, where x would underflow, the tail is exponential.
    tail = special.betainc(a, b, x) * np.exp(-a * np.maximum(abs(logits) - 600, 0))
    complement = np.where(tail < 0.999, 1 - tail, 0.0)
    is_small = (tail >= 0.999) & (logits >= 0)
    complement[is_small] = special.betaincc(a[is_small], b[is_small], (x + 0 * a)[is_small])
    return np.where(logits < 0, tail, complement)


def _integrate(cdfs, survival, arm):
    return integrate.trapezoid(np.delete(cdfs, arm, axis=0).prod(axis=0), -survival)


def _sample_log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def sample_normal_posteriors(rng, arm_count):
    """Means and standard deviations of competing arms, whose scales differ by up to 1e12."""
    sds = _sample_log_uniform(rng, 1, rng.choice([1.01, 3, 30, 1e3, 1e12]), arm_count)
    return rng.normal(size=arm_count) * sds * rng.choice([0.1, 1, 2]), sds


def sample_beta_posteriors(rng, arm_count):
    """The shapes of competing arms after 0 to 1e10 pulls, from a prior of 0.01 to 1."""
    prior, rate = rng.choice([0.01, 0.1, 0.5, 1, 1]), rng.choice([1e-4, 0.01, 0.3, 0.5, 0.999])
    pulls = _sample_log_uniform(rng, 0.5, rng.choice([10, 1e3, 1e6, 1e10]), arm_count).astype(int)
    successes = rng.binomial(pulls, rate)
    return prior + successes, prior + (pulls - successes)


def sample_arbitrary_shapes(rng, arm_count):
    """Unrelated shapes from 0.01 to 1e9."""
    return tuple(_sample_log_uniform(rng, 0.01, rng.choice([1, 30, 1e4, 1e9]), (2, arm_count)))
