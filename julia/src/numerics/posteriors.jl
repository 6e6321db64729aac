# Independent posteriors, one for each arm, as in pybandit/numerics/posteriors.py.

const MIN_SD, MAX_SD, MIN_SD_RATIO, MAX_GAP = 1e-300, 1e300, 1e-4, 12.0
const MAX_LOGIT_WIDTH, MIN_NORMAL_SHAPE = 2.0, 1e10

struct NormalPosteriors
    means::FloatArray{1}
    sds::FloatArray{1}
end

struct BetaPosteriors
    alphas::FloatArray{1}
    betas::FloatArray{1}
end

"Normal posteriors, standardized by that of `arm`."
struct StandardizedNormals
    posteriors::NormalPosteriors
    arm::Int
end

struct NormalVariable
    mode::Float64
    width::Float64
    radius::Float64
end

"The logit of a Beta variable."
struct LogitVariable
    mode::Float64
    width::Float64
    radius::Float64
    alpha::Float64
    beta::Float64
end

"The probability that `arm` has the highest sample among the `offered` arms."
@noinline function compute_propensity(posteriors::NormalPosteriors, offered, arm)
    is_infinite = posteriors.means[arm] == Inf || posteriors.sds[arm] == Inf
    is_infinite && return compute_infinite_propensity(posteriors, offered, arm)
    return integrate_maximum(StandardizedNormals(posteriors, arm), offered, arm)
end

@noinline compute_propensity(posteriors::BetaPosteriors, offered, arm) =
    integrate_maximum(posteriors, offered, arm)

@inline function compute_infinite_propensity((; means, sds), offered, arm)
    first_positive = all_negative = 1.0
    @nounroll for i in offered
        i < arm && means[i] == Inf && return MIN_PROBABILITY
        first_positive *= i <= arm && sds[i] == Inf ? 0.5 : 1.0
        all_negative *= i >= arm && sds[i] == Inf ? 0.5 : 0.0
    end
    return lane_max(first_positive + all_negative, MIN_PROBABILITY)
end

@inline clamp_lanes(x, low, high) = lane_min(lane_max(x, low), high)

@inline function describe_variable((; posteriors, arm)::StandardizedNormals, i)
    (; means, sds), mean = posteriors, posteriors.means[arm]
    gap = means[i] - mean
    is_tied = gap == 0 && i != arm && mean + sds[arm] == mean && mean + sds[i] == mean
    gap = is_tied ? (i < arm ? Inf : -Inf) : gap
    sd, arm_sd = clamp_lanes(sds[i], MIN_SD, MAX_SD), clamp_lanes(sds[arm], MIN_SD, MAX_SD)
    unit, max_gap = lane_max(sd * MIN_SD_RATIO, arm_sd), MAX_GAP * (sd + arm_sd)
    width = lane_max(sd / unit, MIN_SD_RATIO)
    return NormalVariable(clamp_lanes(gap, -max_gap, max_gap) / unit, width, 5 * width)
end

@inline function describe_variable((; alphas, betas)::BetaPosteriors, i)
    alpha, beta = alphas[i], betas[i]
    variance = 1 / alpha + 1 / beta
    mode, sd = portable_log(alpha / beta), lane_sqrt(variance)
    return LogitVariable(mode, lane_min(sd, MAX_LOGIT_WIDTH), 4 * sd + 8 * variance, alpha, beta)
end

"The features are ln x and ln(1 - x)."
@inline function compute_node_features!(::BetaPosteriors, (; nodes, features))
    for chunk in eachchunk(nodes)
        odds = portable_exp(-lane_abs(nodes[chunk]))
        rounded = 1 + odds
        log_sum = portable_log(rounded) + (odds - (rounded - 1))
        features[1][chunk] = lane_min(nodes[chunk], 0.0) - log_sum
        features[2][chunk] = lane_min(-nodes[chunk], 0.0) - log_sum
    end
end

@inline function compute_log_density((; mode, width)::NormalVariable, (; nodes), chunk)
    gap = nodes[chunk] - mode
    return gap * gap * (-0.5 / (width * width))
end

@inline function compute_log_density(variable::LogitVariable, grid, chunk)
    (; mode, width, radius, alpha, beta) = variable
    lane_min(alpha, beta) > MIN_NORMAL_SHAPE &&
        return compute_log_density(NormalVariable(mode, width, radius), grid, chunk)
    return alpha * grid.features[1][chunk] + beta * grid.features[2][chunk]
end
