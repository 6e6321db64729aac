struct DecayingEpsilonGreedy <: EpsilonGreedyBase
    scale::Float64
    initial::Float64
    step_size::Float64
end

get_epsilon(policy::DecayingEpsilonGreedy, t) = lane_min(policy.scale / t, 1.0)
