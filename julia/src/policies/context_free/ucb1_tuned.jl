struct UCB1Tuned <: BoundedUCB
    reward_range::Float64
end

uses_log_t(::UCB1Tuned) = true

start(policy::UCB1Tuned, (; arms)) = (
    pulls = zeroed(arms), mean = zeroed(arms), variance = zeroed(arms),
    inverse_sqrt_count = zeroed(arms), reward_scale_state(policy)...,
)

function select(policy::UCB1Tuned, state, step, rng)
    (; pulls, mean, variance, inverse_sqrt_count) = state
    b, sqrt_log_t = get_reward_range(policy, state, step), lane_sqrt(log_t(step))
    max_bound = 0.25 * (b * b)
    max_deviation = lane_sqrt(max_bound)
    return argmax_untried_first(pulls, step) do arm
        @inline
        width = sqrt_log_t * inverse_sqrt_count[arm]
        bound = lane_min(variance[arm] + lane_sqrt(2.0) * (b * b) * width, max_bound)
        bound = lane_max(bound, variance[arm])
        # The bound of an arm with few pulls is at its maximum, which saves the square root.
        deviation = any(bound != max_bound) ? lane_sqrt(bound) : typeof(bound)(max_deviation)
        mean[arm] + width * deviation
    end
end

function update!(::UCB1Tuned, state, step, arm, reward)
    n, squared_deviation = update_mean_and_scale!(state, arm, reward)
    variance = state.variance[arm]
    state.variance[arm] = variance + (squared_deviation - variance) / n
    state.inverse_sqrt_count[arm] = 1 / lane_sqrt(n)
end
