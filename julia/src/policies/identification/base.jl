# Best-arm identification, as in pybandit/policies/identification/base.py. A lane that has stopped
# is still updated, so each write is masked or leaves its value as it is.

"A policy that stops when one arm is left in `is_active`. Its state has `identification_state`."
abstract type IdentificationPolicy <: ContextFree end

"One with a field `delta`, and a confidence sequence for each arm in `confidence_state`."
abstract type FixedConfidencePolicy <: IdentificationPolicy end

const PRIOR_COUNT, MIN_DEVIATION, MAX_RADIUS = 10.0, 1e-80, 1e100

identification_state(arms) = (
    pulls = zeroed(arms), mean = zeroed(arms), is_active = filled(1.0, arms),
    stopping_time = zeroed(1),
)

confidence_state(arms) = (;
    identification_state(arms)..., squared_deviations = zeroed(arms),
    max_deviation = filled(MIN_DEVIATION, 1), tested_inputs = zeroed(2),
    radius = filled(MAX_RADIUS, arms),
)

@inline has_stopped(::IdentificationPolicy, state) = state.stopping_time[0] > 0

"Stop the runs that have one active arm."
@inline function record_stop!(policy, state, step, active_count)
    is_stopping = (active_count == 1) & !has_stopped(policy, state)
    state.stopping_time[0] = ifelse(is_stopping, step.t, state.stopping_time[0])
end

arm_index_scratch(arms) = (arm_index = filled((_, arm) -> Float64(arm), arms),)

"The offered arm other than `leader` with the highest `score(arm)`. It needs `arm_index_scratch`."
@inline function argmax_other_arms(score, (; arm_index), step, leader)
    excluded = to_float(leader)
    return argmax_offered(step) do arm
        @inline
        ifelse(arm_index[arm] == excluded, -Inf, @inline score(arm))
    end
end

"Return the arm's new pull count and mean, and the prior residual, which is 0 after a stop."
@inline function update_sample_mean!(policy, state, arm, reward)
    (; pulls, mean), is_stopped = state, has_stopped(policy, state)
    n, previous = pulls[arm] + ifelse(is_stopped, 0.0, 1.0), mean[arm]
    residual = ifelse(is_stopped, 0.0, reward - previous)
    average = previous + residual / lane_max(n, 1.0)
    pulls[arm], mean[arm] = n, average
    return n, average, residual
end

"Welford's update. Returns the arm's new pull count and sum of squared deviations."
@inline function update_sample_variance!(policy, state, arm, reward)
    (; squared_deviations, max_deviation) = state
    n, average, residual = update_sample_mean!(policy, state, arm, reward)
    squares = squared_deviations[arm] = squared_deviations[arm] + residual * (reward - average)
    max_deviation[0] = lane_max(ifelse(n > 1, lane_abs(residual), 0.0), max_deviation[0])
    return n, squares
end

"""
The weight and the 1 / n of pybandit/numerics/confidence_sequence.py. The weight is negative while
the radius is infinite.
"""
@inline function compute_radius_weights(policy, arms, count)
    n, odds = lane_max(count, 1.0), arms / policy.delta
    level = (n + PRIOR_COUNT) * portable_log((n + PRIOR_COUNT) * (odds * odds * (1 / PRIOR_COUNT)))
    slack = n * n - level
    factor = 1 / (n * slack)
    return ifelse(slack > 0, level * n * factor, -1.0), slack * factor
end

@inline function compute_radius((weight, inverse), squares, max_deviation)
    deviation = 0.5 * max_deviation
    variance = squares * inverse + weight * (deviation * deviation)
    return ifelse(weight > 0, lane_sqrt(weight * variance), MAX_RADIUS)
end

@inline function update_radius!(policy, (; radius, max_deviation), arm, count, squares)
    weights = compute_radius_weights(policy, length(radius), count)
    radius[arm] = compute_radius(weights, squares, max_deviation[0])
end

"Whether the stopping rule is due, which it is after every K rewards."
@inline is_test_due(state, step) = ring_index(step.t, length(state.mean)) == length(state.mean) - 1

"Run the stopping rule on all arms, for a policy that calls `update_radius!` after each reward."
@inline test_all_arms!(policy, state, step) =
    is_test_due(state, step) && run_test_of_all_arms!(policy, state, (; step.t))

@noinline function run_test_of_all_arms!(policy, state, step)
    (; pulls, squared_deviations, max_deviation, tested_inputs) = state
    is_stale = any(tested_inputs[0] != max_deviation[0]) || any(tested_inputs[1] != length(pulls))
    is_stale && foreach_simd(pulls) do arm
        update_radius!(policy, state, arm, pulls[arm], squared_deviations[arm])
    end
    record_stop!(policy, state, step, separate_arms!(_ -> 1.0, state))
    return
end

"Keep the arms with `is_candidate(arm) > 0` that their leader does not beat. Returns their count."
@inline function separate_arms!(is_candidate, state)
    (; mean, is_active, radius, tested_inputs), T = state, typeof(state.mean[0])
    tested_inputs[0], tested_inputs[1] = state.max_deviation[0], Float64(length(mean))
    leader, leader_mean =
        findmax_simd(arm -> ifelse(is_candidate(arm) > 0, mean[arm], -Inf), length(mean), T)
    leader_radius, active_count = radius[leader], T(0.0)
    @nounroll for arm in eachindex(mean)
        gap = leader_mean - mean[arm]
        is_worse = gap * gap > leader_radius * leader_radius + radius[arm] * radius[arm]
        active_count += is_active[arm] = ifelse(is_worse, 0.0, is_candidate(arm))
    end
    return active_count
end
