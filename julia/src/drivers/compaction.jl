# Runs that stop at different steps, in a built-in stationary environment. All the groups of lanes
# advance together, a block at a time. The last live run then moves into each stopped run's lane, so
# that no lane waits for the slowest run of its group. `RUN` counts the finished runs.

@inline count_groups(run_count) = (run_count + RUN_LANE_COUNT - 1) ÷ RUN_LANE_COUNT

@noinline function simulate_with_compaction!(address::Ptr{Simulation})
    (; cursor) = job = unsafe_load(address)
    while (live_count = cursor[STOP_RUN] - cursor[RUN]) > 0
        cursor[STEP_QUOTA] > 0 || return PAUSED
        cursor[BLOCK_LENGTH] = min(length(job.draws), job.horizon - cursor[STEP])
        for group in 0:count_groups(live_count)-1
            cursor[GROUP_OFFSET] = group * measure_group(job)
            run = cursor[RUN] + group * RUN_LANE_COUNT
            cursor[STEP] == 0 && reset_runs!(job, address, attach_workspace(job, RunVec)[1], run)
            call_kernel(job.environment, RUN_STEPS, address)
            status = call_kernel(job.policy, RUN_STEPS, address)
            status == DONE || return status
            cursor[STEP_QUOTA] -= cursor[BLOCK_LENGTH]
        end
        cursor[STEP] += cursor[BLOCK_LENGTH]
        cursor[RUN] = cursor[STOP_RUN] - remove_finished_runs!(job, live_count)
    end
    cursor[STEP] = 0
    return DONE
end

"Write the results of the finished runs among the first `live_count`. Returns the new count."
@inline function remove_finished_runs!(job::Simulation, live_count)
    for group in count_down(count_groups(live_count))
        workspace, state = attach_workspace(job, RunVec, group * measure_group(job))
        first, is_running = group * RUN_LANE_COUNT, lanes_as_columns(workspace.is_running)
        for lane in count_down(min(live_count - first, RUN_LANE_COUNT))
            is_running[0, lane] == 1 && job.cursor[STEP] < job.horizon && continue
            write_results!(job.outputs, workspace, state, lane)
            live_count -= 1
            first + lane < live_count && move_run!(job, first + lane, live_count)
        end
    end
    return live_count
end

"Copy every word of the run in lane `source` to lane `target`. Both count lanes over all groups."
@inline function move_run!(job::Simulation, target, source)
    size = measure_group(job)
    get_words(index) = lanes_as_columns(wrap_pointer(
        RunWords, get_group_address(job, index ÷ RUN_LANE_COUNT * size, RunWords), size))
    target_words, source_words = get_words(target), get_words(source)
    for n in 0:size-1
        target_words[n, target%RUN_LANE_COUNT] = source_words[n, source%RUN_LANE_COUNT]
    end
end
