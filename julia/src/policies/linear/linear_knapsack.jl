struct LinearKnapsack <: PerArmRidgePolicy
    alpha::Float64
    ridge::Float64
    z::Float64
    eta::Float64
    rate::Float64
    scales::FloatArray{1}
end

follows_reward_scale(policy::LinearKnapsack) = !is_set(policy.alpha) || !is_set(policy.z)

start(policy::LinearKnapsack, problem) = (;
    per_arm_state(policy, problem)...,
    cost_weights = zeroed(problem.resources, problem.features, problem.arms),
    log_prices = zeroed(problem.resources),
)

scratch(policy::LinearKnapsack, problem) = (;
    per_arm_scratch(policy, problem)...,
    price = zeroed(problem.resources),
    cost = zeroed(problem.resources, problem.arms),
    priced_cost = zeroed(problem.arms),
)

function select(policy::LinearKnapsack, state, step, rng)
    (; log_prices, price, cost, priced_cost) = state
    shift = lane_max(maximum_simd(log_prices), 0.0)
    foreach_simd(i -> (price[i] = portable_exp(log_prices[i] - shift)), price)
    z = is_set(policy.z) ? policy.z :
        compute_reward_scale(step.t - 1, state.reward_squares[0]) / policy.rate
    scale = z / (portable_exp(-shift) + ordered_sum(price))
    for i in eachindex(price)
        price[i] *= scale
        cost_row, context, weights = row(cost, i), step.context, row(state.cost_weights, i)
        @noinline ordered_vecmat!(cost_row, context, weights)
    end
    @noinline ordered_vecmat!(priced_cost, price, cost)
    estimate = compute_estimates!(state, step)
    foreach_simd(arm -> (estimate[arm] -= priced_cost[arm]), estimate)
    multiplier = is_set(policy.alpha) ? policy.alpha * (1 + ordered_sum(price)) :
                 get_reward_scale(state, step) + ordered_sum(price)
    return argmax_pruned(_ -> multiplier, state, step)
end

function update!(policy::LinearKnapsack, state, step, arm, reward)
    residual, variance = update_arm_model!(state, step, arm, reward)
    record_regression_reward!(state, reward, residual, variance, step.context)
    for i in eachindex(state.log_prices)
        cost = step.costs[i] * policy.scales[i]
        update_weights!(row(state.cost_weights, i), arm, step.context, state.gain, cost)
        state.log_prices[i] += policy.eta * (cost - policy.rate)
    end
end
