# One run of one policy on rows that the caller supplies: a log's, or a live agent's.

"Filled in by pybandit/backends/julia/learner.py. `memory` holds the workspace and the scratch."
struct Learner
    problem::Problem
    state::FloatArray{1}
    update_count::PtrArray{Int,1}
    memory::FloatArray{1}
end

"The rows of pybandit/backends/batch.py. An array that does not apply has a last axis of 0."
struct Batch
    learner::Ptr{Learner}
    rng_state::PtrArray{UInt64,1}
    values::FloatArray{2}
    indices::PtrArray{Int32,2}
    arm_features::FloatArray{3}
    advice::FloatArray{3}
    available::PtrArray{Bool,2}
    actions::PtrArray{Int,1}
    rewards::FloatArray{1}
    probabilities::FloatArray{2}
    costs::FloatArray{2}
    update_mask::PtrArray{Bool,1}
    queue::Address
end

"What `Batch.queue` points to, unless it is null: a ring buffer of the matches not yet learned."
struct RowQueue
    schedule::FeedbackSchedule
    match_count::PtrArray{Int,1}
    rows::Ptr{Batch}
end

const PREFETCH_DISTANCE = 8  # in rows: a log's contexts come from main memory

for P in (NormalPosteriors, BetaPosteriors)
    precompile(compute_propensity, (P, Offered, Int))  # once, for all the kernels
end

learner_layout((; arms, features)) =
    (; listed = filled(0, arms), probabilities = zeroed(arms), context_scratch(features)...)

"The word counts of a policy's state, of its scratch, and of a `Learner`'s memory."
@inline function measure_policy(policy, problem)
    state_size = count_words(start(policy, problem), pads_state(policy))
    scratch_size = count_words(scratch(policy, problem))
    return state_size, scratch_size, scratch_size + count_words(learner_layout(problem))
end

@inline function attach(policy, (; problem, state, memory)::Learner)
    workspace, next = map_layout(learner_layout(problem), Address(memory.data), Float64, true)
    return workspace, attach(policy, problem, Address(state.data), next, Float64)
end

@noinline function reset_learner!(policy, learner::Learner)
    workspace, state = attach(policy, learner)
    reset!(workspace, learner_layout(learner.problem))
    reset!(state, scratch(policy, learner.problem))
    return DONE
end

"""
Run an operation from `DECIDE` to `REPLAY` on each row of the batch at `address`, in order. A replay
with a queue learns from the queued rows that are due before it reads the next row.
"""
@noinline function process_rows!(policy, requested::Int, address::Ptr{Batch})::Int
    (; actions, rng_state, queue) = unsafe_load(address)
    (; update_count) = learner = unsafe_load(unsafe_load(address).learner)
    (workspace, state), rng = attach(policy, learner), Stream(rng_state)
    next_row = due_count = 0
    while (is_due = update_count[0] < due_count) || next_row < length(actions)
        batch = unsafe_load(is_due ? unsafe_load(Ptr{RowQueue}(queue)).rows : address)
        operation = is_due ? LEARN : requested
        first = is_due ? get_slot(batch, update_count[0]) : next_row
        count = is_due ? due_count - update_count[0] : length(actions)
        probabilities = get_probability_rows(batch, workspace)
        for i in first:min(first + count, length(batch.actions))-1
            is_due || (next_row = i + 1)
            policy isa ContextFree || prefetch_row(batch.values, i + PREFETCH_DISTANCE)
            prefetch(batch.rewards.data + 8 * (i + PREFETCH_DISTANCE))
            arm = operation == DECIDE ? -1 : batch.actions[i]
            if operation != DECIDE
                (batch.update_mask[i] &= arm >= 0) || continue
            end
            t = update_count[0] + 1.0
            step = create_row_step(policy, batch, workspace, t, row(probabilities, i), i, arm)
            prepare_step!(policy, state, step)
            if operation == WRITE_PROPENSITY
                @inline write_propensity!(policy, state, step, arm)
                continue
            elseif operation != LEARN
                selected = call_select(policy, state, step, rng)
                if operation == DECIDE
                    batch.actions[i] = check_index(selected, learner.problem.arms)
                    write_probabilities!(policy, state, step, selected)
                    continue
                end
                (batch.update_mask[i] = selected == arm) || continue
                if queue != C_NULL
                    has_failed(policy) && return DONE
                    due_count = enqueue_row!(address, i, step.probabilities.data)
                    update_count[0] < due_count ? break : continue
                end
            end
            has_capacity(policy, state) || return CAPACITY_EXCEEDED
            call_update!(policy, state, step, arm, batch.rewards[i])
            has_failed(policy) && return DONE
            update_count[0] += 1
        end
    end
    return DONE
end

"The batch's probabilities or, if it has none, one scratch row for all of its rows."
@inline function get_probability_rows((; actions, probabilities), workspace)
    width(probabilities) > 0 && return probabilities
    (; data, size, strides) = workspace.probabilities
    return FloatArray{2}(data, (length(actions), size[1]), (0, strides[1]))
end

@inline create_row_step(policy, batch, workspace, t, probabilities, i, logged_arm) = Step(;
    t, probabilities, logged_arm,
    offered = list_offered(row(batch.available, i), workspace.listed),
    context = policy isa ContextFree ? NO_CONTEXT :
              drop_zeros(workspace, row(batch.values, i), row(batch.indices, i)),
    arm_features = row(batch.arm_features, i),
    advice = row(batch.advice, i),
    costs = row(batch.costs, i),
)

"The row of a queue that holds the match with this index."
@inline get_slot(queue::Batch, match_index) = Base.urem_int(match_index, length(queue.actions))

"""
Copy row `i` to the batch's queue, and return the number of updates that are then due. An array as
the argument `probabilities` would be copied through the stack for every row, queued or not.
"""
@noinline function enqueue_row!(address::Ptr{Batch}, i, probabilities::Ptr{Float64})
    batch = unsafe_load(address)
    (; schedule, match_count, rows) = unsafe_load(Ptr{RowQueue}(batch.queue))
    queue = unsafe_load(rows)
    slot = get_slot(queue, match_count[0])
    queue.actions[slot], queue.rewards[slot] = batch.actions[i], batch.rewards[i]
    copy_queued!(queue.values, slot, row(batch.values, i))
    copy_queued!(queue.indices, slot, row(batch.indices, i))
    copy_queued!(queue.arm_features, slot, row(batch.arm_features, i))
    copy_queued!(queue.advice, slot, row(batch.advice, i))
    copy_queued!(queue.available, slot, row(batch.available, i))
    count = width(queue.probabilities)
    copy_queued!(queue.probabilities, slot, wrap_pointer(Float64, probabilities, count))
    return count_updates(schedule, match_count[0] += 1)
end

@inline copy_queued!(array, slot, source) =
    prod(array.size) > 0 && @inline copy_rows!(row(array, slot), source)

@inline function list_offered(available::PtrArray{Bool,1}, listed)
    count = length(available) == 0 ? length(listed) : 0
    for arm in eachindex(available)
        listed[count] = arm
        count += available[arm]
    end
    return Offered(count, subview(listed, 0, count == length(listed) ? 0 : count))
end
