struct ChangeDetection <: ContextFree
    inner_policy::KernelRef
    needs_probabilities::Int
    threshold::Float64
    exploration::Float64
end

const TEST_PERIOD, SPLIT_COUNT, DUE_SPLIT_MARGIN = 16, 16, 3
const CURRENT_ROW, INITIAL_ROW = 0, 1

start((; inner_policy, exploration)::ChangeDetection, problem) = (;
    create_test_state(problem.arms)...,
    learner_steps = zeroed(1), restart_count = zeroed(1),
    exploration_probability = filled(is_set(exploration) ? exploration : 0.0, 1),
    inner_states = inner_states(inner_policy, problem, 2),
)

create_test_state(arms) = (
    test_pulls = zeroed(arms), test_mean = zeroed(arms),
    test_squared_deviations = zeroed(arms), test_max_deviation = zeroed(arms),
    split_pulls = zeroed(SPLIT_COUNT, arms), split_mean = zeroed(SPLIT_COUNT, arms),
)

scratch((; inner_policy)::ChangeDetection, problem) =
    (inner_arm = filled(0, 1), inner = inner_scratch(inner_policy, problem))

@inline get_instance((; inner_states, inner, learner_steps)) =
    (state = row(inner_states, CURRENT_ROW), scratch = inner, t = learner_steps[0] + 1)

function select(policy::ChangeDetection, state, step, rng)
    arm = state.inner_arm[0] = select_inner(policy.inner_policy, get_instance(state), step, rng)
    policy.needs_probabilities == 1 && add_exploration!(state, step)
    explores = random(rng) < state.exploration_probability[0]
    any(explores) || return arm
    return ifelse(explores, step.offered[integers(rng, length(step.offered), explores)], arm)
end

@inline function add_exploration!(state, step, arms = step.offered)
    (; probabilities, offered), exploration = step, state.exploration_probability[0]
    for arm in arms
        probabilities[arm] = (1 - exploration) * probabilities[arm] + exploration / length(offered)
    end
end

function write_probabilities!(policy::ChangeDetection, state, step, arm)
    policy.needs_probabilities == 1 && return  # `select` has written them
    write_inner_probabilities!(policy.inner_policy, get_instance(state), step, state.inner_arm[0])
    add_exploration!(state, step)
end

function write_propensity!(policy::ChangeDetection, state, step, arm)
    # An inner policy without posteriors leaves the NaN.
    previous, step.probabilities[arm] = step.probabilities[arm], NaN
    write_inner_propensity!(policy.inner_policy, get_instance(state), step, arm)
    isnan(step.probabilities[arm]) && (step.probabilities[arm] = previous; return)
    add_exploration!(state, step, (arm,))
end

function update!(policy::ChangeDetection, state, step, arm, reward)
    update_inner!(policy.inner_policy, get_instance(state), step, arm, reward)
    state.learner_steps[0] += 1
    record_test_reward!(state, arm, reward)
    ring_index(step.t, TEST_PERIOD) == TEST_PERIOD - 1 || return
    level = policy.threshold + portable_log(state.learner_steps[0])
    has_changed = run_change_test!(state, floor_index(step.t / TEST_PERIOD, 2^51), level)
    any(has_changed) && restart!(state, has_changed)
    is_set(policy.exploration) && return
    rate = length(state.test_pulls) / step.t
    probability = 0.25 * (rate + lane_sqrt(state.restart_count[0] * rate))
    state.exploration_probability[0] = lane_min(probability, 0.5)
    return
end

@inline function record_test_reward!(state, arm, reward)
    statistics = (pulls = state.test_pulls, mean = state.test_mean)
    n, error = update_running_mean!(statistics, arm, reward)
    deviation = error - error / n
    state.test_squared_deviations[arm] += error * deviation
    max_deviation = state.test_max_deviation[arm]
    any(lane_abs(deviation) > max_deviation) || return
    state.test_max_deviation[arm] = lane_max(max_deviation, lane_abs(deviation))
    return
end

"Whether a split that is due shows a change. It also moves one split to the present."
@noinline function run_change_test!(state, test_number, level)
    (; split_pulls, split_mean) = state
    moved_split = min(trailing_zeros(test_number), SPLIT_COUNT - 1)
    max_excess = -level
    for arm in eachindex(state.test_pulls)
        pulls, mean = state.test_pulls[arm], state.test_mean[arm]
        variance_weight =
            2 * level * state.test_squared_deviations[arm] / lane_max(pulls * pulls, 1.0)
        distance_weight = 2 / 3 * level * state.test_max_deviation[arm]
        for split in 0:min(moved_split + DUE_SPLIT_MARGIN, SPLIT_COUNT - 1)
            count, distance = split_pulls[split, arm], lane_abs(split_mean[split, arm] - mean)
            bound = variance_weight * (pulls - count) + distance_weight * distance
            max_excess = lane_max(count * distance * distance - bound, max_excess)
        end
        split_pulls[moved_split, arm], split_mean[moved_split, arm] = pulls, mean
    end
    return max_excess > 0.0
end

"Restart the runs in which `has_changed` is true."
@noinline function restart!(state, has_changed)
    (; test_pulls, test_mean, test_squared_deviations, test_max_deviation, inner_states) = state
    splits = flatten_rows(state.split_pulls), flatten_rows(state.split_mean)
    statistics = test_pulls, test_mean, test_squared_deviations, test_max_deviation, splits...
    foreach(array -> overwrite!(_ -> 0.0, array, has_changed), (statistics..., state.learner_steps))
    overwrite!(i -> inner_states[INITIAL_ROW, i], row(inner_states, CURRENT_ROW), has_changed)
    state.restart_count[0] += ifelse(has_changed, 1.0, 0.0)
end

@noinline function overwrite!(get_value, array, mask)
    for i in eachindex(array)
        array[i] = ifelse(mask, get_value(i), array[i])
    end
end
