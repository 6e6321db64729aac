struct SuccessiveElimination <: FixedConfidencePolicy
    delta::Float64
end

start(::SuccessiveElimination, (; arms)) = (; confidence_state(arms)..., next_arm = zeroed(1))

scratch(::SuccessiveElimination, (; arms)) = round_robin_scratch(arms)

select(::SuccessiveElimination, state, step, rng) = select_round_robin(state, step)

function update!(policy::SuccessiveElimination, state, step, arm, reward)
    update_sample_variance!(policy, state, arm, reward)
    advance_round_robin!(state, arm)
    is_test_due(state, step) && eliminate_arms!(policy, state, (; step.t))
    return
end

@noinline function eliminate_arms!(policy, state, step)
    (; pulls, is_active, squared_deviations, max_deviation, radius) = state
    T = typeof(pulls[0])
    count, weights, previous_active_count = T(-1.0), (T(0.0), T(0.0)), T(0.0)
    for arm in eachindex(pulls)
        is_candidate = is_active[arm] > 0
        any(is_candidate) || continue
        previous_active_count += is_active[arm]
        if any(is_candidate & (pulls[arm] != count))  # most active arms have equal pull counts
            count = ifelse(is_candidate, pulls[arm], count)
            weights = compute_radius_weights(policy, length(pulls), count)
        end
        updated = compute_radius(weights, squared_deviations[arm], max_deviation[0])
        radius[arm] = ifelse(is_candidate, updated, radius[arm])
    end
    active_count = separate_arms!(arm -> is_active[arm], state)
    any(active_count < previous_active_count) && skip_inactive_arms!(state)
    record_stop!(policy, state, step, active_count)
    return
end
