# The parts of a simulation that are compiled for each kernel. The driver calls them once a block.
# Each loads the job itself, so that only the fields that it uses are read.

@noinline function begin_runs!(environment::Environment, address, ::Type{T}) where {T}
    workspace, _ = attach_workspace(unsafe_load(address), T)
    sample_initial_means!(environment, workspace, Stream(workspace.environment_rng_state))
    return DONE
end

@noinline function run_steps!(environment::Environment, address, ::Type{T}) where {T}
    job = unsafe_load(address)
    job.arm_reset == C_NULL || replace_arms!(environment, address, T)
    (workspace, _), (first, steps) = attach_workspace(job, T), get_block(job)
    rng = Stream(workspace.environment_rng_state)
    sample_rounds!(environment, workspace, first, steps, rng)
    return DONE
end

"Reset the policy's scratch, and before the first block its state too."
@noinline function begin_runs!(policy::Policy, address, ::Type{T}) where {T}
    job = unsafe_load(address)
    arrays = attach(policy, job, T)
    job.cursor[STEP] == 0 && reset!(arrays, start(policy, job.problem))
    reset!(arrays, scratch(policy, job.problem))
    return DONE
end

@noinline function run_steps!(policy::Policy, address, ::Type{T}) where {T}
    job = unsafe_load(address)
    (workspace, _), (first, steps) = attach_workspace(job, T), get_block(job)
    (; means, noise, actions, selected_means, rewards, queued_arms, queued_rewards) = workspace
    (; probabilities) = workspace
    state, rng = attach(policy, job, T), Stream(workspace.policy_rng_state)
    has_budgets, arm = T === Float64 && job.problem.resources > 0, similar_type(T, Int)(0)
    logs = as_scalars(workspace.logs, steps)
    update_counts = as_scalars(workspace.update_counts, steps + 1)
    (; capacity), write_slot, read_slot = job.queue, 0, 0
    last_replacement = Float64(job.cursor[LAST_REPLACEMENT])
    if capacity > 0
        tabulate_update_counts!(update_counts, job.schedule, first)
        write_slot = ring_index(first + 1.0, capacity)
        read_slot = ring_index(update_counts[0] + 1, capacity)
    end
    uses_log_t(policy) && tabulate_logs!(logs, first, update_counts, capacity > 0)
    is_repeating = !any(!has_stopped(policy, state)) && !has_budgets && job.arm_reset == C_NULL
    for i in 0:(is_repeating ? 0 : steps - 1)
        if has_budgets && !is_within_budget(job, workspace)
            actions[i], selected_means[i], rewards[i] = -1, 0.0, 0.0
            continue
        end
        t = capacity > 0 ? update_counts[i] + 1 : first + i + 1.0
        step = create_step(policy, job, workspace, t, probabilities, job.draws, job.advice, i)
        step = add_decision_fields(policy, step, job, workspace, logs, first, i, steps)
        prepare_step!(policy, state, step)
        selected = call_select(policy, state, step, rng)
        arm = policy isa ContextFree ? speculate_equal(selected, arm) : selected
        # Gathering by `arm` in any case lets `update!` reuse the lanes' offsets.
        action, mean = arm, means[i, arm]
        selected_means[i] = mean
        if job.shuffle == 1
            action = workspace.order[arm]
            mean = selected_means[i] = means[i, action]
        end
        reward = compute_reward(job, action, mean, noise[i])
        job.group_count > 1 || ((actions[i], rewards[i]) = (action, reward))
        has_budgets && add_costs!(workspace, i, action)
        if capacity == 0
            has_budgets && charge_costs!(workspace, workspace.step_costs)
            has_capacity(policy, state) || return CAPACITY_EXCEEDED
            call_update!(policy, state, step, arm, reward)
            continue
        end
        queued_arms[write_slot], queued_rewards[write_slot] = arm, reward
        job.queue.probability_rows > 0 &&
            copy_row!(get_probabilities(workspace, write_slot), probabilities)
        policy isa ContextFree || enqueue_context!(workspace, write_slot, job.advice, i)
        has_budgets && copy_row!(row(workspace.queued_costs, write_slot), workspace.step_costs)
        write_slot = get_next_slot(write_slot, capacity)
        @nounroll while t <= update_counts[i+1]
            has_budgets && charge_costs!(workspace, row(workspace.queued_costs, read_slot))
            step = create_queued_step(policy, job, workspace, t, read_slot)
            prepare_step!(policy, state, step)
            has_capacity(policy, state) || return CAPACITY_EXCEEDED
            call_update!(policy, state, step, queued_arms[read_slot], queued_rewards[read_slot])
            t <= last_replacement && discard_feedback!(address, T, queued_arms[read_slot], t)
            t, read_slot = t + 1, get_next_slot(read_slot, capacity)
        end
    end
    is_repeating && job.stop_early == 0 && repeat_first_action!(address, T)
    workspace.is_running[0] = ifelse(has_stopped(policy, state), 0, 1)
    return DONE
end

@inline compute_reward(job::Simulation, action, mean, noise) =
    job.reward_distribution == C_NULL ? compute_reward(job.sd, mean, noise) :
    compute_arm_reward(job.reward_distribution, map(copy_argument, (action, mean, noise))...)

"Fill the rest of a block with its first action, for runs that have all stopped."
@noinline function repeat_first_action!(address::Ptr{Simulation}, ::Type{T}) where {T}
    job = unsafe_load(address)
    (; means, noise, actions, selected_means, rewards), _ = attach_workspace(job, T)
    action, mean = actions[0], selected_means[0]
    for i in 1:job.cursor[BLOCK_LENGTH]-1
        job.stationary == 1 || (mean = means[i, actions[0]])
        actions[i], selected_means[i] = action, mean
        rewards[i] = compute_reward(job, action, mean, noise[i])
    end
end

@inline function attach(policy::Policy, job::Simulation, ::Type{T}) where {T}
    (_, state), size = attach_workspace(job, T), pad_length(job.policy.state_size)
    return attach(policy, job.problem, state, state + size * sizeof(T), T)
end

"The memory of a workspace row as `count` scalars, which all lanes share."
@inline as_scalars(array, count) =
    subview(flatten_rows(lanes_as_columns(array)), 0, pad_length(count))

"The number of decisions before each step in `chunk`, of a block that starts after `first`."
@inline count_decisions(first, chunk) =
    to_float(lane_indices(Vec8(0.0))) + Float64(first + chunk.first)

@noinline function tabulate_update_counts!(update_counts, schedule, first)
    for chunk in eachchunk(update_counts)
        update_counts[chunk] = count_updates(schedule, count_decisions(first, chunk))
    end
end

@noinline function tabulate_logs!(logs, first, update_counts, is_delayed)
    for chunk in eachchunk(logs)
        count = is_delayed ? update_counts[chunk] : count_decisions(first, chunk)
        logs[chunk] = portable_log(count + 1.0)
    end
end

"The step with row `i` of `draws` and `advice`."
@inline function create_step(policy, job, workspace, t, probabilities, draws, advice, i)
    (; arms, features, arm_features) = job.problem
    offered = Offered(arms, NO_CONTEXT.indices)
    step = Step(; t, offered, probabilities, has_new_arms = job.arm_reset != C_NULL)
    policy isa ContextFree && return step
    draw = row(draws, i)
    return replace_fields(step, (
        context = drop_zeros(workspace, subview(draw, 0, features)),
        arm_features = as_matrix(subview(draw, features, arms * arm_features), arms, arm_features),
        advice = row(advice, i),
    ))
end

@inline function add_decision_fields(policy, step, job, workspace, logs, first, i, steps)
    policy isa ContextFree &&
        return uses_log_t(policy) ? replace_fields(step, (log_t = logs[i],)) : step
    return replace_fields(step, (
        costs = workspace.step_costs,
        lookahead_contexts = slice_rows(job.draws, i, steps - i),
        decision_number = first + i + 1.0,
    ))
end

@inline function create_queued_step(policy, job, workspace, t, slot)
    (; queued_draws, queued_advice, queued_costs) = workspace
    probabilities = get_probabilities(workspace, slot)
    step = create_step(policy, job, workspace, t, probabilities, queued_draws, queued_advice, slot)
    return policy isa ContextFree ? step : replace_fields(step, (costs = row(queued_costs, slot),))
end

@inline function enqueue_context!(workspace, slot, advice, i)
    copy_row!(row(workspace.queued_draws, slot), row(workspace.draws, i))
    advice.size[2] > 0 && copy_rows!(row(workspace.queued_advice, slot), row(advice, i))
end

"Costs arrive with the reward, so each open decision reserves the largest cost, as in an `Agent`."
@inline is_within_budget((; largest_costs, budgets), (; charged, open_count)) =
    all(n -> charged[n] + (open_count[0] + 1) * largest_costs[n] <= budgets[n], eachindex(charged))

@inline function add_costs!((; costs, step_costs, spent, open_count), i, arm)
    @nounroll for n in eachindex(spent)
        spent[n] += step_costs[n] = costs[i, arm, n]
    end
    open_count[0] += 1
end

@inline function charge_costs!((; charged, open_count), costs)
    @nounroll for n in eachindex(charged)
        charged[n] += costs[n]
    end
    open_count[0] -= 1
end
