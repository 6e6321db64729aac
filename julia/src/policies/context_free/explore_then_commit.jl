struct ExploreThenCommit <: ContextFree
    pulls_per_arm::Float64
end

start(::ExploreThenCommit, (; arms)) = (pulls = zeroed(arms), mean = zeroed(arms))

@inline get_min_pulls((; pulls_per_arm), pulls, step) =
    is_set(pulls_per_arm) ? pulls_per_arm :
    portable_exp(2 / 3 * portable_log(step.t / length(pulls)))

@inline function has_stopped(policy::ExploreThenCommit, (; pulls))
    _, peak = findmax_simd(arm -> -pulls[arm], length(pulls), typeof(pulls[0]))
    return -peak >= policy.pulls_per_arm  # false if it is not set
end

@inline function count_unexplored(pulls, min_pulls, step)
    count = typeof(pulls[0])(0.0)
    for arm in step.offered
        count += ifelse(pulls[arm] < min_pulls, 1.0, 0.0)
    end
    return count
end

function select(policy::ExploreThenCommit, (; pulls, mean), step, rng)
    min_pulls = get_min_pulls(policy, pulls, step)
    count = count_unexplored(pulls, min_pulls, step)
    selected = any(count == 0.0) ? argmax_offered(mean, step) : floor_index(count, 0)
    any(count > 0.0) || return selected
    rank = random(rng, count > 0.0) * count
    for arm in step.offered
        weight = ifelse(pulls[arm] < min_pulls, 1.0, 0.0)
        selected = ifelse(lane_min(rank, weight - 1) >= 0.0, arm, selected)
        rank -= weight
    end
    return selected
end

function write_probabilities!(policy::ExploreThenCommit, (; pulls), step, arm)
    min_pulls = get_min_pulls(policy, pulls, step)
    count = count_unexplored(pulls, min_pulls, step)
    fill_probabilities!(i -> ifelse(pulls[i] < min_pulls, 1 / count, 0.0), step)
    step.probabilities[arm] = 1 / lane_max(count, 1.0)
end

function update!(policy::ExploreThenCommit, (; pulls, mean), step, arm, reward)
    n = pulls[arm]
    is_counted = !(n >= policy.pulls_per_arm)  # also if it is not set
    any(is_counted) || return
    previous = mean[arm]
    pulls[arm] = ifelse(is_counted, n + 1, n)
    mean[arm] = ifelse(is_counted, previous + (reward - previous) / (n + 1), previous)
    return
end
