struct LUCB <: FixedConfidencePolicy
    delta::Float64
end

start(::LUCB, (; arms)) = (; confidence_state(arms)..., latest_arm = filled(-1.0, 1))

scratch(::LUCB, (; arms)) = arm_index_scratch(arms)

function select(policy::LUCB, state, step, rng)
    (; pulls, mean, radius, latest_arm) = state
    leader = argmax_untried_first(arm -> mean[arm], pulls, step)
    is_challenged = to_float(leader) == ifelse(has_stopped(policy, state), -1.0, latest_arm[0])
    is_challenged === false && return leader  # in lanes, some run nearly always is
    upper_bound(arm) = (mean[arm] - mean[0]) + radius[arm]
    return ifelse(is_challenged, argmax_other_arms(upper_bound, state, step, leader), leader)
end

function update!(policy::LUCB, state, step, arm, reward)
    n, squares = update_sample_variance!(policy, state, arm, reward)
    update_radius!(policy, state, arm, n, squares)
    state.latest_arm[0] = ifelse(has_stopped(policy, state), state.latest_arm[0], to_float(arm))
    test_all_arms!(policy, state, step)
end
