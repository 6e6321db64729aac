struct SequentialHalving <: IdentificationPolicy
    budget::Int
end

const UNTRIED_KEY, INACTIVE_KEY = -2e30, -4e30  # below every mean

start(::SequentialHalving, (; arms)) = (;
    identification_state(arms)...,
    next_arm = zeroed(1), spent = zeroed(1), completed_rounds = zeroed(1),
)

scratch(::SequentialHalving, (; arms)) = (; round_robin_scratch(arms)..., keys = zeroed(arms))

select(::SequentialHalving, state, step, rng) = select_round_robin(state, step)

@inline is_round_spent((; budget), (; spent, completed_rounds), round_count) =
    spent[0] * to_float(round_count) >= (completed_rounds[0] + 1) * to_float(budget)

function update!(policy::SequentialHalving, state, step, arm, reward)
    (; pulls, spent) = state
    is_running = !has_stopped(policy, state)
    update_sample_mean!(policy, state, arm, reward)
    advance_round_robin!(state, arm)
    spent[0] += ifelse(is_running, 1.0, 0.0)
    round_count = max(64 - leading_zeros(length(pulls) - 1), 1)
    any(is_round_spent(policy, state, round_count)) &&
        end_round!(policy, state, (; step.t, step.offered), round_count)
    return
end

@noinline function end_round!(policy, state, step, round_count)
    (; pulls, is_active) = state
    is_due = !has_stopped(policy, state) & is_round_spent(policy, state, round_count)
    first_round_pulls = floor_index(policy.budget / (length(pulls) * round_count), policy.budget)
    for offered in step.offered
        is_due &= !((is_active[offered] > 0) & (pulls[offered] < max(first_round_pulls, 1)))
    end
    any(is_due) || return
    record_stop!(policy, state, step, halve_arms!(state, is_due))
    skip_inactive_arms!(state)
    return
end

"Keep the better half of the active arms where `is_due`. Returns their count, and 0 elsewhere."
@noinline function halve_arms!((; pulls, mean, is_active, completed_rounds, keys), is_due)
    foreach_simd(keys) do arm
        key = ifelse(pulls[arm] == 0, UNTRIED_KEY, mean[arm])
        keys[arm] = ifelse(is_active[arm] > 0, key, INACTIVE_KEY)
    end
    keep_count = to_float(floor_index(0.5 * (count_above(keys, INACTIVE_KEY) + 1), length(keys)))
    cutoff = find_kth_largest(keys, keep_count)
    tie_count = keep_count - count_above(keys, cutoff)
    for arm in eachindex(keys)
        is_tied = keys[arm] == cutoff
        is_kept = (keys[arm] > cutoff) | (is_tied & (tie_count > 0))
        tie_count -= ifelse(is_tied, 1.0, 0.0)
        is_active[arm] = ifelse(is_due, ifelse(is_kept, 1.0, 0.0), is_active[arm])
    end
    completed_rounds[0] += ifelse(is_due, 1.0, 0.0)
    return ifelse(is_due, keep_count, 0.0)
end

@inline function count_above(keys::PtrArray{T}, cutoff) where {T}
    count = T(0.0)
    for arm in eachindex(keys)
        count += ifelse(keys[arm] > cutoff, 1.0, 0.0)
    end
    return count
end

@inline function find_kth_largest(keys::PtrArray{T}, k) where {T}
    low, high = T(INACTIVE_KEY), findmax_simd(keys)[2]
    while any(low < high)
        middle = 0.5 * (low + high)
        cutoff = ifelse(middle < high, middle, low)
        above, below = high, low
        for arm in eachindex(keys)
            key = keys[arm]
            above = ifelse(key > cutoff, lane_min(key, above), above)
            below = ifelse(key > cutoff, below, lane_max(key, below))
        end
        is_too_low = count_above(keys, cutoff) >= k
        low, high = ifelse(is_too_low, above, low), ifelse(is_too_low, high, below)
    end
    return low
end
