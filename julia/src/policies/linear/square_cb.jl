struct SquareCB <: PerArmRidgePolicy
    scale::Float64
    ridge::Float64
end

@randomized SquareCB

follows_reward_scale(policy::SquareCB) = !is_set(policy.scale)

function compute_probabilities!(policy::SquareCB, state, step)
    scale = is_set(policy.scale) ? policy.scale : 10 / get_reward_scale(state, step)
    gamma, prediction = scale * lane_sqrt(step.t), compute_estimates!(state, step)
    leader = argmax_offered(prediction, step)
    probabilities = fill_probabilities!(step) do arm
        1 / (length(step.offered) + gamma * (prediction[leader] - prediction[arm]))
    end
    probabilities[leader] = 0.0
    probabilities[leader] = 1 - ordered_sum(probabilities)
end
