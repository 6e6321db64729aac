struct ILoveToConBandits <: ExpertPolicy
    pool::ExpertPool
    delta::Float64
    psi::Float64
    mu_scale::Float64
    sample::Int
    has_added_experts::Int
end

const TOLERANCE = 1e-6
const MAX_DESCENT_STEPS = 2000

start((; pool, sample, has_added_experts)::ILoveToConBandits, (; arms)) = (
    credit = zeroed(length(pool)), weight = filled(1 / length(pool), length(pool)),
    mu = filled(1.0, 1), history = zeroed(sample, arms, length(pool)),
    updates_since_added = zeroed(has_added_experts),
)

scratch((; pool, sample)::ILoveToConBandits, problem) = (;
    pool_scratch(pool, problem)...,
    limit = zeroed(length(pool)), variance = zeroed(length(pool)),
    inverse_p = zeroed(sample * problem.arms),
)

function compute_probabilities!(policy::ILoveToConBandits, state, step)
    arms = length(step.offered)
    mu = lane_min(state.mu[0], 0.5 / arms)
    mix_advice!(step, get_advice!(policy, state, step), state.weight, 1 - arms * mu, mu)
end

function update!(policy::ILoveToConBandits, state, step, arm, reward)
    stored_advice = row(state.history, ring_index(step.t, policy.sample))
    is_all_offered(step.offered) || initialize!(stored_advice, 0.0)
    advice = get_advice!(policy, state, step)
    for chunk in eachchunk(state.credit)
        state.credit[chunk] += estimate_expert_rewards(advice, step, arm, reward, chunk)
        for other in step.offered
            stored_advice[other, chunk] = advice[other, chunk]
        end
    end
    is_due = is_power_of_two(step.t)
    if policy.has_added_experts != 0
        is_due |= is_power_of_two(state.updates_since_added[0] += 1)
    end
    if is_due
        solve_weights!(policy, state, step.t, length(stored_advice))
        leader, _ = findmax_simd(state.credit)
        state.weight[leader] += lane_max(1 - interleaved_sum(state.weight), 0.0)
    end
end

@inline function is_power_of_two(count::Float64)
    n = floor_index(count, 2^51)
    return n & (n - 1) == 0
end

@noinline function solve_weights!(policy::ILoveToConBandits, state, t, arms)
    (; credit, weight, limit, variance) = state
    rounds = floor_index(t, policy.sample)
    advice = merge_leading_axes(state.history)
    inverse_p = subview(state.inverse_p, 0, rounds * arms)
    confidence = portable_log(16 * t * t * length(weight) / policy.delta)
    mu = state.mu[0] = lane_min(policy.mu_scale * lane_sqrt(confidence / (arms * t)), 0.5 / arms)
    max_credit = maximum_simd(credit)
    regret_scale = t * policy.psi * mu
    foreach_simd(i -> (limit[i] = 2 * arms + (max_credit - credit[i]) / regret_scale), limit)
    fill!(weight, 0.0)
    for _ in 1:MAX_DESCENT_STEPS
        shrink = 2 * arms / lane_max(interleaved_dot(weight, limit), 2.0 * arms)
        foreach_simd(i -> (weight[i] *= shrink), weight)
        for n in eachindex(inverse_p)
            inverse_p[n] = 1 / ((1 - arms * mu) * interleaved_dot(row(advice, n), weight) + mu)
        end
        ordered_vecmat!(variance, inverse_p, advice)
        worst, excess = findmax_simd(i -> variance[i] / rounds - limit[i], length(weight), Float64)
        excess <= TOLERANCE && break
        curvature = ordered_sum((n, value) -> abs2(advice[n, worst] * value), inverse_p) / rounds
        weight[worst] += (variance[worst] / rounds + excess) / (2 * (1 - arms * mu) * curvature)
    end
    total = lane_max(interleaved_sum(weight), 1.0)
    foreach_simd(i -> (weight[i] /= total), weight)
end
