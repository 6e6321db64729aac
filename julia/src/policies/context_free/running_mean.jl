"Move the arm's mean toward the reward, and return its new pull count and the prior residual."
@inline function update_running_mean!((; pulls, mean), arm, reward, step_size = NaN)
    n = pulls[arm] = pulls[arm] + 1
    previous = mean[arm]
    residual = reward - previous
    mean[arm] = previous + (is_set(step_size) ? step_size * residual : residual / n)
    return n, residual
end

"The first offered arm with no `pulls`, or else the one with the highest `score(arm)`."
@inline function argmax_untried_first(score, pulls, step::Step{T}) where {T}
    # Lanes are for simulations, which offer every arm, so there the last arm is tried last, unless
    # a wrapper, which passes a `t` for each lane, selects some of the arms.
    if T <: Vec
        is_in_order = step.t isa Float64 && !step.has_new_arms
        min_pulls = pulls[length(pulls)-1]
        is_in_order || @nounroll for arm in 0:length(pulls)-2
            min_pulls = lane_min(pulls[arm], min_pulls)
        end
        any(min_pulls == 0) || return argmax_offered(score, step)
    end
    return argmax_offered(arm -> ifelse(pulls[arm] == 0, Inf, score(arm)), step)
end

"A policy that keeps running means, with fields `initial` and `step_size`."
abstract type RunningMeanPolicy <: ContextFree end

start(policy::RunningMeanPolicy, (; arms)) =
    (pulls = zeroed(arms), mean = filled(policy.initial, arms))

update!(policy::RunningMeanPolicy, state, step, arm, reward) =
    update_running_mean!(state, arm, reward, policy.step_size)
