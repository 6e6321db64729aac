struct EpochGreedy <: ExpertPolicy
    pool::ExpertPool
    c::Float64
end

const SOFTNESS = 0.1
const MAX_OVERDUE_STEPS = 100

start(policy::EpochGreedy, problem) =
    (credit = zeroed(length(policy.pool)), epoch = zeroed(1), remaining = zeroed(1))

function compute_probabilities!(policy::EpochGreedy, state, step)
    state.remaining[0] < 1 && return fill_probabilities!(_ -> 1 / length(step.offered), step)
    leader, _ = findmax_simd(state.credit)
    advice = get_advice!(policy, state, step, VecRanges(leader & -SIMD_WIDTH, leader + 1))
    fill!(step.probabilities, 0.0)
    for arm in step.offered
        step.probabilities[arm] = advice[arm, leader]
    end
    return step.probabilities
end

function update!(policy::EpochGreedy, state, step, arm, reward)
    if !counts_as_exploration(policy, state, step)
        state.remaining[0] -= 1
        return
    end
    advice = get_advice!(policy, state, step)
    for chunk in eachchunk(state.credit)
        state.credit[chunk] += estimate_expert_rewards(advice, step, arm, reward, chunk)
    end
    state.epoch[0] += 1
    state.remaining[0] = compute_epoch_length(policy, state, length(step.offered))
    return
end

@inline compute_epoch_length((; pool, c)::EpochGreedy, state, arms) =
    c * lane_sqrt(state.epoch[0] / (arms * portable_log(Float64(max(length(pool), 2)))))

@inline function counts_as_exploration(policy::EpochGreedy, state, step)
    (; probabilities, offered) = step
    is_soft(arm -> probabilities[arm], offered) || return false
    leader, _ = findmax_simd(state.credit)
    advice, remaining = get_advice!(policy, state, step), state.remaining[0]
    is_soft(arm -> advice[arm, leader], offered) || return true
    remaining < -MAX_OVERDUE_STEPS && return true
    for arms in 1:length(advice)
        remaining == compute_epoch_length(policy, state, arms) && return true
    end
    is_soft(arm -> probabilities[arm], offered, 0.999) && return false
    return any(arm -> lane_abs(probabilities[arm] - advice[arm, leader]) >= SOFTNESS, offered)
end

@inline is_soft(probability, offered, softness = SOFTNESS) =
    !any(arm -> probability(arm) * length(offered) < softness, offered)
