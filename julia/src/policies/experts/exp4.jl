struct EXP4 <: ExpertPolicy
    pool::ExpertPool
    gamma::Float64
end

start(policy::EXP4, problem) = (log_weight = zeroed(length(policy.pool)),)

compute_probabilities!(policy::EXP4, state, step) =
    compute_mixture!(policy, state, policy.gamma / length(step.offered), step)

function update!(policy::EXP4, state, step, arm, reward)
    reward == 0 && return
    advice = get_advice!(policy, state, step)
    rate = policy.gamma / length(step.offered)
    add_log_weights!(i -> rate * estimate_expert_rewards(advice, step, arm, reward, i), state)
end
