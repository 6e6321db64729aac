# As in pybandit/policies/identification/round_robin.py.

"""
Lanes cannot search for the next active arm, so they keep it in `successor`. That is valid in
scratch, since only a wrapper shares it between states, and it runs these policies without lanes.
"""
round_robin_scratch(arms) = (successor = filled(Successor(arms), arms),)

struct Successor
    arms::Int
end
@inline ((; arms)::Successor)(_, arm) = arm + 1 == arms ? 0.0 : arm + 1.0

"`next_arm` if it is offered, or else the active arm with the fewest pulls, or the highest mean."
@inline function select_round_robin((; pulls, mean, is_active, next_arm), step::Step{T}) where {T}
    next = floor_index(next_arm[0], length(is_active) - 1)
    (T <: Vec || is_all_offered(step.offered)) && return next
    for arm in step.offered
        arm == next && return next
    end
    arm = argmax_offered(arm -> ifelse(is_active[arm] > 0, -pulls[arm], -Inf), step)
    return is_active[arm] > 0 ? arm : argmax_offered(mean, step)
end

@inline find_next_active((; successor), arm::Vec) = successor[arm]
@inline function find_next_active((; is_active), arm::Int)
    for _ in eachindex(is_active)
        arm = arm + 1 == length(is_active) ? 0 : arm + 1
        is_active[arm] > 0 && break
    end
    return Float64(arm)
end

"After a reward of `next_arm`, move on to the next active arm."
@inline function advance_round_robin!(state, arm)
    next = state.next_arm[0]
    state.next_arm[0] = ifelse(to_float(arm) == next, find_next_active(state, arm), next)
end

"After `is_active` has changed, move `next_arm` on if it is inactive."
@noinline function skip_inactive_arms!(state)
    (; is_active, successor, next_arm) = state
    if next_arm[0] isa Vec
        following = next_arm[0]
        for _ in 1:2, arm in count_down(length(is_active))  # the second pass wraps around
            successor[arm] = following
            following = ifelse(is_active[arm] > 0, Float64(arm), following)
        end
    end
    next = floor_index(next_arm[0], length(is_active) - 1)
    next_arm[0] = ifelse(is_active[next] > 0, next_arm[0], find_next_active(state, next))
    return
end
