struct SharedLinUCB <: Policy
    alpha::Float64
    ridge::Float64
end

follows_reward_scale(policy::SharedLinUCB) = !is_set(policy.alpha)

required_inputs(::SharedLinUCB) = (:arm_features,)

start(policy::SharedLinUCB, (; arm_features)) = (
    weights = zeroed(arm_features),
    upper = identity_matrices(arm_features),
    diagonal = filled(1 / policy.ridge, arm_features),
    reward_scale_state(policy)...,
)

scratch(::SharedLinUCB, (; arms, arm_features)) =
    (; score = zeroed(arms), ridge_scratch(arm_features)...)

function select(policy::SharedLinUCB, state, step, rng)
    (; weights, upper, diagonal, f, score) = state
    alpha = scale_default(policy.alpha, 1.0, state, step)
    for arm in step.offered
        z = row(step.arm_features, arm)
        variance = compute_variance(f, upper, diagonal, z)
        score[arm] = ordered_dot(weights, z) + alpha * lane_sqrt(variance)
    end
    return argmax_offered(score, step)
end

function update!(::SharedLinUCB, state, step, arm, reward)
    z = row(step.arm_features, arm)
    variance = update_udu_factors!(state, state.upper, state.diagonal, z)
    residual = update_weights!(as_matrix(state.weights, length(z), 1), 0, z, state.gain, reward)
    record_regression_reward!(state, reward, residual, variance, z)
end
