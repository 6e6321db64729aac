# Delayed and batched feedback, as in pybandit/backends/feedback.py.

"After every `batch_size` decisions, the policy learns all its rewards but the last `delay`."
struct FeedbackSchedule
    delay::Int
    batch_size::Int
end

"The number of rewards learned after `decision_count` decisions. Vectors have no integer division."
@inline count_updates((; delay, batch_size)::FeedbackSchedule, decision_count::Int) =
    max(decision_count - Base.urem_int(decision_count, batch_size) - delay, 0)
@inline function count_updates((; delay, batch_size)::FeedbackSchedule, decision_count::Vec8)
    batch_count = to_float(floor_index(decision_count / Float64(batch_size), 2^51))
    return lane_max(batch_count * Float64(batch_size) - Float64(delay), 0.0)
end

"""
The shape of a simulation's ring buffer of decisions that await their update. `capacity` is 0 if
feedback is immediate. The other two are `capacity` if the policy's update reads them, or else 0.
"""
struct QueueShape
    capacity::Int
    probability_rows::Int
    context_rows::Int
end

@inline function queue_layout(shape::QueueShape, problem, draws, advice)
    (; capacity, probability_rows, context_rows), (; arms, resources) = shape, problem
    return (
        queued_arms = filled(0, capacity), queued_rewards = zeroed(capacity),
        queued_probabilities = zeroed(probability_rows * arms),
        queued_draws = zeroed(context_rows, width(draws)),
        queued_advice = zeroed(context_rows, advice.size[2], arms),
        queued_costs = zeroed(capacity, resources),
    )
end

@inline get_next_slot(slot, capacity) = ifelse(slot + 1 == capacity, 0, slot + 1)

"The probabilities of the decision in `slot`, or a scratch row if the queue keeps none."
@inline function get_probabilities((; probabilities, queued_probabilities), slot)
    length(queued_probabilities) == 0 && return probabilities
    return subview(queued_probabilities, slot * length(probabilities), length(probabilities))
end

@noinline function copy_rows!(target::PtrArray{T,N}, source) where {T,N}
    for i in eachindex(target)
        N == 1 ? (target[i] = source[i]) : copy_rows!(row(target, i), row(source, i))
    end
end
