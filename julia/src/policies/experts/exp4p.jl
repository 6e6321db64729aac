struct EXP4P <: ExpertPolicy
    pool::ExpertPool
    p_min::Float64
    bonus::Float64
end

start(policy::EXP4P, problem) = (log_weight = zeroed(length(policy.pool)),)

get_min_probability(policy::EXP4P, step) = lane_min(policy.p_min, 1 / length(step.offered))

compute_probabilities!(policy::EXP4P, state, step) =
    compute_mixture!(policy, state, get_min_probability(policy, step), step)

function update!(policy::EXP4P, state, step, arm, reward)
    min_probability = get_min_probability(policy, step)
    advice = get_advice!(policy, state, step)
    add_log_weights!(state) do chunk
        variance = Vec8(0.0)
        for other in step.offered
            probability = lane_max(step.probabilities[other], min_probability)
            variance += 1 / probability * advice[other, chunk]
        end
        estimate = estimate_expert_rewards(advice, step, arm, reward, chunk)
        min_probability / 2 * (estimate + policy.bonus * variance)
    end
end
