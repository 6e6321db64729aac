struct MOSS <: BoundedUCB
    horizon::Float64
    reward_range::Float64
end

start(policy::MOSS, (; arms)) = (
    pulls = zeroed(arms), mean = zeroed(arms), width = zeroed(arms), log_count = zeroed(arms),
    inverse_count = zeroed(arms), reward_scale_state(policy)..., steps_per_arm = zeroed(1),
    level = zeroed(1),
)

function select(policy::MOSS, state, step, rng)
    b = get_reward_range(policy, state, step)
    return argmax_untried_first(arm -> state.mean[arm] + b * state.width[arm], state.pulls, step)
end

@inline compute_width(level, log_count, inverse_count) =
    lane_sqrt(lane_max(level - log_count, 0.0) * inverse_count)

function update!(policy::MOSS, state, step, arm, reward)
    (; width, log_count, inverse_count) = state
    horizon = lane_max(policy.horizon, step.t + 1)  # the second, if the first is not set
    steps_per_arm = horizon / length(step.offered)
    if (has_new_level = any(state.steps_per_arm[0] != steps_per_arm))
        state.steps_per_arm[0], state.level[0] = steps_per_arm, portable_log(steps_per_arm)
    end
    n, _ = update_mean_and_scale!(state, arm, reward)
    log_n, inverse = portable_log(n), 1 / n
    log_count[arm], inverse_count[arm] = log_n, inverse
    if has_new_level
        level = state.level[0]
        foreach_simd(i -> (width[i] = compute_width(level, log_count[i], inverse_count[i])), width)
    else
        width[arm] = compute_width(state.level[0], log_n, inverse)
    end
end
