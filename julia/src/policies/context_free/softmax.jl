struct Softmax <: RunningMeanPolicy
    temperature::Float64
    initial::Float64
    step_size::Float64
end

@randomized Softmax

follows_reward_scale(policy::Softmax) = !is_set(policy.temperature)

start(policy::Softmax, (; arms)) =
    (pulls = zeroed(arms), mean = filled(policy.initial, arms), reward_scale_state(policy)...)

@inline function compute_probabilities!(policy::Softmax, state, step)
    (; mean) = state
    max_mean = mean[argmax_offered(mean, step)]
    inverse = 1 / scale_default(policy.temperature, 0.1, state, step)
    weight = fill_probabilities!(arm -> portable_exp((mean[arm] - max_mean) * inverse), step)
    scale = 1 / offered_sum(weight, step)
    fill_probabilities!(arm -> weight[arm] * scale, step)
end

function update!(policy::Softmax, state, step, arm, reward)
    update_running_mean!(state, arm, reward, policy.step_size)
    record_reward!(state, reward)
end
