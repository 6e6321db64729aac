"A policy that learns which of the experts in its field `pool` to follow."
abstract type ExpertPolicy <: Policy end

@randomized ExpertPolicy

scratch(policy::ExpertPolicy, problem) = (;
    pool_scratch(policy.pool, problem)...,
    weight_cache = zeroed(length(policy.pool)), weight_cache_sum = zeroed(1),
)

@inline prepare_step!(::ExpertPolicy, state, step) = state.is_advice_cached[0] = 0

"(arms, experts) probabilities, computed when a step first needs them."
@inline function get_advice!(policy::ExpertPolicy, state, step)
    state.is_advice_cached[0] == 0 && get_advice!(policy, state, step, eachchunk(state.advice))
    state.is_advice_cached[0] = 1
    return state.advice
end

"The same array, with only the columns in `expert_chunks` guaranteed to be current."
@inline function get_advice!(policy::ExpertPolicy, state, step, expert_chunks::VecRanges)
    (; advice, buckets, indexed, sizes, score, best_score, expert_argmax, chosen) = state
    work = (; advice, buckets, indexed, sizes, score, best_score, expert_argmax, chosen)
    compute_advice!(policy.pool, work, step, expert_chunks)
    return advice
end

"The experts' advice by exponential weights, with at least `min_probability` for every arm."
@inline function compute_mixture!(policy, state, min_probability, step)
    (; log_weight, weight_cache, weight_cache_sum) = state
    if weight_cache_sum[0] == 0  # the weights have changed
        max_log_weight = maximum_simd(log_weight)
        for chunk in eachchunk(weight_cache)
            weight = portable_exp(log_weight[chunk] - max_log_weight)
            weight_cache[chunk] = ifelse(is_in_row(weight_cache, chunk), weight, 0.0)
        end
        weight_cache_sum[0] = interleaved_sum(weight_cache)
    end
    scale = lane_max(1 - length(step.offered) * min_probability, 0.0) / weight_cache_sum[0]
    return mix_advice!(step, get_advice!(policy, state, step), weight_cache, scale, min_probability)
end

"Add `gain(chunk)` to the log weights. This invalidates the cached weights."
@inline function add_log_weights!(gain, (; log_weight, weight_cache_sum))
    for chunk in eachchunk(log_weight)
        log_weight[chunk] += @inline gain(chunk)
    end
    weight_cache_sum[0] = 0.0
end

@inline function mix_advice!(step, advice, weight, scale, min_probability)
    is_all_offered(step.offered) || fill!(step.probabilities, 0.0)
    for arm in step.offered
        mixture = interleaved_dot(row(advice, arm), weight)
        step.probabilities[arm] = mixture * scale + min_probability
    end
end

"An unbiased estimate of the reward of each expert in `chunk`."
@inline estimate_expert_rewards(advice, step, arm, reward, chunk) =
    advice[arm, chunk] * (reward / step.probabilities[arm])
