# Totals, curves and traces from a block of actions. None of it depends on the policy.

"The arrays of pybandit/backends/job.py, whose row 0 is run `first_run`."
struct Outputs
    first_run::Int
    discount::Float64
    reward_center::Float64
    best_arms::PtrArray{Bool,1}
    checkpoints::PtrArray{Int,1}
    sums::FloatArray{3}
    block_sums::FloatArray{3}
    regrets::FloatArray{2}
    totals::FloatArray{2}
    pulls::PtrArray{Int,2}
    spent::FloatArray{2}
    order::PtrArray{Int,2}
    states::FloatArray{2}
    actions::PtrArray{Int,2}
    rewards::FloatArray{2}
end

const REGRET, REWARD, DISCOUNTED, BEST_COUNT, CHECKPOINT_REWARD = 0:4

metrics_layout(arms) = (
    totals = zeroed(5), pulls = filled(0, arms), weight = filled(1.0, 1), checkpoint = filled(0, 1),
)

@noinline function accumulate_metrics!(outputs::Outputs, workspace, runs, first, steps)
    (; totals, best_means, selected_means, rewards, actions) = workspace
    regret, reward, best_count = totals[REGRET], totals[REWARD], totals[BEST_COUNT]
    checkpoint = get_lane(workspace.checkpoint[0], 0)
    for i in 0:steps-1
        regret += best_means[i] - selected_means[i]
        reward += rewards[i]
        best_count = length(outputs.best_arms) > 0 ?
                     best_count + count_best(outputs.best_arms, actions[i]) :
                     ifelse(selected_means[i] >= best_means[i], best_count + 1, best_count)
        if first + i + 1 == outputs.checkpoints[checkpoint]
            window = first + i + 1 - (checkpoint == 0 ? 0 : outputs.checkpoints[checkpoint-1])
            centered = (reward - totals[CHECKPOINT_REWARD]) - outputs.reward_center * window
            add_moments!(row(outputs.sums, checkpoint), runs, (regret, centered, best_count))
            width(outputs.regrets) > 0 && write_regrets!(outputs, runs, checkpoint, regret)
            totals[CHECKPOINT_REWARD], best_count = reward, typeof(best_count)(0.0)
            checkpoint += 1
        end
    end
    totals[REGRET], totals[REWARD], totals[BEST_COUNT] = regret, reward, best_count
    workspace.checkpoint[0] = checkpoint
    outputs.discount == 1 ? (totals[DISCOUNTED] = reward) :
    add_discounted!(workspace, outputs.discount, steps)
    count_pulls!(workspace.pulls, subview(actions, 0, steps))
    width(outputs.actions) > 0 && for lane in 0:runs.count-1, i in 0:steps-1
        index = runs.run + lane - outputs.first_run
        outputs.actions[index, first+i] = lanes_as_columns(actions)[i, lane]
        outputs.rewards[index, first+i] = lanes_as_columns(rewards)[i, lane]
    end
    return nothing
end

@noinline function write_regrets!(outputs::Outputs, runs, checkpoint, regret)
    for lane in 0:runs.count-1
        outputs.regrets[runs.run+lane-outputs.first_run, checkpoint] = get_lane(regret, lane)
    end
end

"1 in each lane whose arm is one of `best_arms`, the arms of a fixed benchmark, and 0 elsewhere."
@inline count_best(best_arms, arm::Int) = Float64(best_arms[arm])
@inline count_best(best_arms, arms::Vec{W,Int}) where {W} =
    map_lanes(lane -> count_best(best_arms, arms[lane]), Val(W))

@inline function add_discounted!((; totals, rewards, weight), discount, steps)
    total, factor = totals[DISCOUNTED], get_lane(weight[0], 0)
    for i in 0:steps-1
        total += factor * rewards[i]
        factor = ifelse(factor * discount < 1e-200, 0.0, factor * discount)
    end
    totals[DISCOUNTED], weight[0] = total, factor
end

@inline function add_moments!(sums::FloatArray{2}, runs, values::NTuple{3,T}) where {T}
    for n in 0:2
        value = ifelse(lane_indices(values[n+1]) < runs.count, values[n+1], 0.0)
        reinterpret_lanes(row(sums, 2n), T)[runs.slot] += value
        reinterpret_lanes(row(sums, 2n + 1), T)[runs.slot] += value * value
    end
end

"Move the sums over the lanes to the finished block of runs, as `Outputs.reduce_lanes` does."
@noinline function reduce_sums!((; outputs, cursor))
    sums = merge_leading_axes(outputs.sums)
    block_sums = flatten_rows(row(outputs.block_sums, cursor[RUN_BLOCK]))
    low, high = VecRange(0), VecRange(SIMD_WIDTH)
    for n in eachindex(sums)
        lanes = row(sums, n)
        if length(lanes) == 1
            block_sums[n], lanes[0] = lanes[0], 0.0
        else
            block_sums[n] = reduce_lanes(+, lanes[low] + lanes[high])
            lanes[low] = lanes[high] = 0.0
        end
    end
    return DONE
end

const COUNTER_BITS = 4

@inline function count_pulls!(pulls::PtrArray{I,1}, actions::PtrArray{I,1}) where {I}
    I <: Vec && length(pulls) <= 64 ÷ COUNTER_BITS && return count_packed_pulls!(pulls, actions)
    for i in eachindex(actions), lane in 0:lane_count(I)-1
        arm = lanes_as_columns(actions)[i, lane]
        arm >= 0 && (lanes_as_columns(pulls)[arm, lane] += 1)
    end
end

"Count in one word for each lane, with `COUNTER_BITS` for each arm, to avoid a scatter."
@inline function count_packed_pulls!(pulls::PtrArray{I,1}, actions) where {I}
    max_count, first = 2^COUNTER_BITS - 1, 0
    while first < length(actions)
        counters, stop = I(0), min(first + max_count, length(actions))
        for i in first:stop-1
            counters += 1 << (actions[i] * COUNTER_BITS)
        end
        @nounroll for arm in eachindex(pulls)
            pulls[arm] += counters & max_count
            counters >>>= COUNTER_BITS
        end
        first = stop
    end
end

"Write the results of the finished run in `lane`. `state` is the address of the policy's."
@noinline function write_results!(outputs::Outputs, workspace, state::Address, lane)
    index = lanes_as_columns(workspace.run_index)[0, lane] - outputs.first_run
    T = typeof(workspace.totals[0])
    copy_lane!(row(outputs.totals, index), workspace.totals, lane)
    copy_lane!(row(outputs.pulls, index), workspace.pulls, lane)
    copy_lane!(row(outputs.spent, index), workspace.spent, lane)
    copy_lane!(row(outputs.order, index), workspace.order, lane)
    copy_lane!(row(outputs.states, index), wrap_pointer(T, state, width(outputs.states)), lane)
end

@inline function copy_lane!(target, source, lane)
    source isa FloatArray && return copy_row!(target, subview(source, 0, length(target)))
    for i in eachindex(target)
        target[i] = lanes_as_columns(source)[i, lane]
    end
end
