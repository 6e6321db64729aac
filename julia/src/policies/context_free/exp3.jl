struct EXP3 <: ContextFree
    gamma::Float64
end

@randomized EXP3

const MAX_LOG_WEIGHT, MIN_LOG_WEIGHT = 64.0, -600.0

start(::EXP3, (; arms)) = (log_weight = zeroed(arms), weight = filled(1.0, arms))

@inline function compute_probabilities!(policy::EXP3, (; weight), step)
    scale = (1 - policy.gamma) / offered_sum(weight, step)
    min_probability = policy.gamma / length(step.offered)
    fill_probabilities!(arm -> weight[arm] * scale + min_probability, step)
end

function update!(policy::EXP3, (; log_weight, weight), step, arm, reward)
    any(!(reward == 0.0)) || return  # a no-op, and most rewards in a click log are 0
    gain = policy.gamma / length(step.offered) * reward / step.probabilities[arm]
    updated = log_weight[arm] += gain
    weight[arm] = portable_exp(lane_max(updated, MIN_LOG_WEIGHT))
    too_large = updated > MAX_LOG_WEIGHT
    any(too_large) && shift_log_weights!(log_weight, weight, ifelse(too_large, updated, 0.0))
end

@noinline function shift_log_weights!(log_weight, weight, shift)
    for arm in eachindex(weight)
        weight[arm] = portable_exp(lane_max(log_weight[arm] -= shift, MIN_LOG_WEIGHT))
    end
end
