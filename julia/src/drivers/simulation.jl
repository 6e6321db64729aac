# Simulate a block of runs. The driver can pause after any block of steps, and resume from `cursor`.

"""
Filled in by pybandit/backends/julia/simulator.py. `memory` has the workspace, state and scratch.
`supplied_rounds` points to a `SuppliedRounds`, which replaces `environment`, or is null. Likewise
`reward_distribution` replaces `sd`, and `arm_reset` is null unless the environment replaces arms.
A group is the runs that share the lanes. `group_count` is above 1 only for compaction.jl.
"""
struct Simulation
    problem::Problem
    policy::KernelRef
    environment::KernelRef
    supplied_rounds::Address
    in_lanes::Int
    group_count::Int
    horizon::Int
    stop_early::Int
    schedule::FeedbackSchedule
    queue::QueueShape
    stationary::Int
    shuffle::Int
    sd::Float64
    reward_distribution::Address
    arm_reset::Address
    budgets::FloatArray{1}
    largest_costs::FloatArray{1}
    environment_entropy::PtrArray{Int,1}
    policy_entropy::PtrArray{Int,1}
    spawned::Int
    draws::FloatArray{2}
    advice::FloatArray{3}
    cursor::PtrArray{Int,1}
    outputs::Outputs
    memory::Address
end

# The runs pause at `STOP_STEP`. The supplied rounds start at `SUPPLIED_RUN` and `SUPPLIED_STEP`.
@codes(
    FIRST_RUN, STOP_RUN, RUN, STEP, STOP_STEP, SUPPLIED_RUN, SUPPLIED_STEP, HAS_FIXED_MEANS,
    HAS_ADVICE, STEP_QUOTA, BLOCK_LENGTH, LAST_REPLACEMENT, GROUP_OFFSET, RUN_BLOCK,
    CURSOR_LENGTH,
)

const RunVec = Vec{RUN_LANE_COUNT,Float64}

"The arrays that are reset for each run."
@inline function run_layout(job::Simulation)
    (; arms, features, resources) = job.problem
    return (;
        environment_rng_state = filled(UInt64(0), 6), policy_rng_state = filled(UInt64(0), 6),
        current_means = zeroed(arms), order = filled(column_index, arms), spent = zeroed(resources),
        charged = zeroed(resources), open_count = zeroed(1),
        run_index = filled(0, 1), is_running = filled(1, 1),
        next_replacement = filled(0, 1), first_steps = zeroed(job.arm_reset == C_NULL ? 0 : arms),
        metrics_layout(arms)..., context_scratch(features)...,
    )
end

"Those, and the means, which a stationary environment writes once for each run."
@inline group_layout(job::Simulation) = (;
    run_layout(job)...,
    means = zeroed(job.stationary == 1 ? 1 : length(job.draws), job.problem.arms),
)

"The arrays of a block of steps, which are written before they are read."
@inline function block_layout(job::Simulation)
    (; arms, resources), steps = job.problem, length(job.draws)
    return (;
        best_means = zeroed(steps), noise = zeroed(steps), costs = zeroed(steps, arms, resources),
        logs = zeroed(pad_length(steps)), update_counts = zeroed(pad_length(steps + 1)),
        actions = filled(0, steps), selected_means = zeroed(steps), rewards = zeroed(steps),
        drift_noise = zeroed(arms), probabilities = zeroed(arms), step_costs = zeroed(resources),
        queue_layout(job.queue, job.problem, job.draws, job.advice)...,
    )
end

"The address of the group at `offset` words for each lane: its arrays, state and scratch."
@inline get_group_address(job::Simulation, offset, ::Type{T}) where {T} =
    job.memory + (count_words(block_layout(job)) + offset) * sizeof(T)

"The arrays of a group, by default the one in progress, and the address of its policy's state."
@inline function attach_workspace(
    job::Simulation, ::Type{T}, offset = job.cursor[GROUP_OFFSET],
) where {T}
    block_arrays, _ = map_layout(block_layout(job), job.memory, T, true)
    address = get_group_address(job, offset, T)
    arrays, state = map_layout(group_layout(job), address, T, T === Float64)
    means = job.stationary == 1 ? repeat_row(arrays.means, length(job.draws)) : arrays.means
    return (; block_arrays..., arrays..., means, job.draws), state
end

"The word counts of a group and of `memory`, for each lane."
@inline measure_group(job::Simulation) =
    count_words(group_layout(job), job.in_lanes == 0) + pad_length(job.policy.state_size) +
    job.policy.scratch_size
measure_simulation(job::Simulation) =
    count_words(block_layout(job)) + job.group_count * measure_group(job)

"The number of steps before the current block, and in it."
@inline get_block((; cursor)) = cursor[STEP], cursor[BLOCK_LENGTH]

@noinline function simulate!(address::Ptr{Simulation}, ::Type{T}) where {T}
    (; cursor, outputs) = job = unsafe_load(address)
    (workspace, state), is_supplied = attach_workspace(job, T), job.supplied_rounds != C_NULL
    while cursor[RUN] < cursor[STOP_RUN]
        run, first = cursor[RUN], cursor[STEP]
        if cursor[HAS_ADVICE] == 0
            cursor[BLOCK_LENGTH] = min(length(job.draws), cursor[STOP_STEP] - first)
            cursor[BLOCK_LENGTH] > 0 || return NEEDS_ROUNDS
            cursor[STEP_QUOTA] > 0 || return PAUSED
            first == 0 && reset_runs!(job, address, workspace, run)
            is_supplied ? load_rounds!(address, T) :
            call_kernel(job.environment, RUN_STEPS, address)
            job.advice.size[2] > 0 && (cursor[HAS_ADVICE] = 1; return NEEDS_ADVICE)
        end
        status = call_kernel(job.policy, RUN_STEPS, address)
        status == CAPACITY_EXCEEDED && return status
        is_supplied && record_selections!(address, T)
        steps, count = cursor[BLOCK_LENGTH], min(lane_count(T), cursor[STOP_RUN] - run)
        runs = (; run, count, slot = (run - cursor[FIRST_RUN]) & (RUN_LANE_COUNT - 1))
        job.stop_early == 1 || accumulate_metrics!(outputs, workspace, runs, first, steps)
        cursor[STEP], cursor[HAS_ADVICE] = first + steps, 0
        cursor[STEP_QUOTA] -= steps
        if cursor[STEP] == job.horizon || job.stop_early == 1 && !any(workspace.is_running[0] == 1)
            foreach(lane -> write_results!(outputs, workspace, state, lane), 0:count-1)
            cursor[RUN], cursor[STEP] = run + count, 0
        end
    end
    return DONE
end

@noinline function reset_runs!(job, address, workspace, run)
    reset!(workspace, run_layout(job))
    job.cursor[LAST_REPLACEMENT] = 0
    workspace.run_index[0] = run + lane_indices(workspace.run_index[0])
    # Idle lanes repeat the last run, so they meet no error that a requested run does not.
    spawned, last_run = job.spawned == 1, job.cursor[STOP_RUN] - 1
    seed!(Stream(workspace.policy_rng_state), job.policy_entropy, spawned, run, 1, last_run)
    if job.supplied_rounds == C_NULL
        rng = Stream(workspace.environment_rng_state)
        seed!(rng, job.environment_entropy, spawned, run, 0, last_run)
        call_kernel(job.environment, BEGIN_RUNS, address)
        job.shuffle == 1 && sample_permutation!(workspace.order, rng)
    end
    call_kernel(job.policy, BEGIN_RUNS, address)
end
