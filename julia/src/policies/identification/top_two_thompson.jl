struct TopTwoThompson <: FixedConfidencePolicy
    delta::Float64
    beta::Float64
end

start(::TopTwoThompson, (; arms)) = (; confidence_state(arms)..., standard_error = zeroed(arms))

scratch(::TopTwoThompson, (; arms)) = (; arm_index_scratch(arms)..., noise = zeroed(arms))

function select(policy::TopTwoThompson, state, step, rng)
    (; pulls, mean, radius, standard_error, noise) = state
    fill_normal!(noise, rng)
    is_stopped = has_stopped(policy, state)
    is_challenged = !(random(rng) < policy.beta) & !is_stopped
    noise_scale = ifelse(is_stopped, 0.0, 1.0)
    leader = argmax_offered(step) do arm
        @inline
        sample = (mean[arm] - mean[0]) + standard_error[arm] * noise[arm] * noise_scale
        ifelse(pulls[arm] == 0, Inf, sample)
    end
    any(is_challenged) || return leader
    leader_mean, leader_radius = mean[leader], radius[leader]
    challenger = argmax_other_arms(state, step, leader) do arm
        gap = mean[arm] - leader_mean
        gap * lane_abs(gap) / (leader_radius * leader_radius + radius[arm] * radius[arm])
    end
    return ifelse(is_challenged, challenger, leader)
end

write_probabilities!(::TopTwoThompson, state, step, arm) = fill_nan_probabilities!(step)

function update!(policy::TopTwoThompson, state, step, arm, reward)
    (; standard_error, max_deviation), is_running = state, !has_stopped(policy, state)
    any(is_running) || return
    n, squares = update_sample_variance!(policy, state, arm, reward)
    update_radius!(policy, state, arm, n, squares)
    error = lane_sqrt(squares + max_deviation[0] * max_deviation[0]) / n
    standard_error[arm] = any(!is_running) ? ifelse(is_running, error, standard_error[arm]) : error
    test_all_arms!(policy, state, step)
end
