"Greedy selection, with a uniform arm at probability `get_epsilon(policy, t)`."
abstract type EpsilonGreedyBase <: RunningMeanPolicy end

function select(policy::EpsilonGreedyBase, (; mean), step, rng)
    explore = random(rng) < get_epsilon(policy, step.t)
    uniform = step.offered[integers(rng, length(step.offered), explore)]
    return ifelse(explore, uniform, argmax_offered(mean, step))
end

function write_probabilities!(policy::EpsilonGreedyBase, (; mean), step, arm)
    epsilon = get_epsilon(policy, step.t)
    probabilities = fill_probabilities!(_ -> epsilon / length(step.offered), step)
    probabilities[argmax_offered(mean, step)] += 1 - epsilon
end
