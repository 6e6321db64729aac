struct EpsilonGreedy <: EpsilonGreedyBase
    epsilon::Float64
    initial::Float64
    step_size::Float64
end

get_epsilon(policy::EpsilonGreedy, t) = policy.epsilon
