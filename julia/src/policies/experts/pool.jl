# The experts' advice, from the arrays that pybandit/policies/experts/pool.py describes.

struct ExpertPool
    contexts::FloatArray{2}
    advice_table::FloatArray{3}
    weights::FloatArray{3}
    linear_indices::PtrArray{Int,1}
    python_indices::PtrArray{Int,1}
end

Base.length(pool::ExpertPool) = width(pool.advice_table)

pool_scratch(pool::ExpertPool, (; arms)) = (;
    advice = zeroed(arms, length(pool)),
    is_advice_cached = filled(0, 1),
    context_index(length(pool.contexts))...,
    score = zeroed(length(pool.linear_indices)),
    best_score = zeroed(length(pool.linear_indices)),
    expert_argmax = zeroed(length(pool.linear_indices)),
    chosen = filled(-1.0, length(pool)),
)

const PYTHON_EXPERT = -2.0  # in `chosen`, an expert whose advice comes with the step

"Fill the offered arms' rows of `advice` for the experts in `expert_chunks`."
@noinline function compute_advice!(pool::ExpertPool, scratch, step, expert_chunks::VecRanges)
    (; advice, chosen) = scratch
    known = length(pool.contexts)
    context_row = known == 0 ? 0 : find_context(scratch, pool.contexts, known, step.context)
    advice_table = row(pool.advice_table, context_row)
    scored = length(pool.linear_indices) > 0 && step.offered[0] < length(pool.weights)
    scored && compute_expert_argmax!(pool, scratch, step)
    for n in eachindex(pool.linear_indices)
        chosen[pool.linear_indices[n]] = ifelse(scored, scratch.expert_argmax[n], -1.0)
    end
    for n in eachindex(pool.python_indices), arm in step.offered
        expert = pool.python_indices[n]
        chosen[expert], advice[arm, expert] = PYTHON_EXPERT, step.advice[n, arm]
    end
    for chunk in expert_chunks
        in_row = is_in_row(advice, chunk)
        choice, mass = ifelse(in_row, chosen[chunk], -1.0), Vec8(0.0)
        @nounroll for arm in step.offered
            listed = ifelse(choice == PYTHON_EXPERT, advice[arm, chunk], advice_table[arm, chunk])
            mass += advice[arm, chunk] = ifelse(choice == Float64(arm), 1.0, listed)
        end
        any(in_row & !(mass == 1.0)) || continue
        scale, uniform = 1 / lane_max(mass, 1e-300), ifelse(in_row, 1 / length(step.offered), 0.0)
        @nounroll for arm in step.offered
            advice[arm, chunk] = ifelse(mass > 1e-300, advice[arm, chunk] * scale, uniform)
        end
    end
end

"Set `expert_argmax` to the offered arm with the highest score, for each linear expert."
@inline function compute_expert_argmax!(pool, (; score, best_score, expert_argmax), step)
    for arm in step.offered
        arm < length(pool.weights) || break
        ordered_vecmat!(score, step.context, row(pool.weights, arm))
        for chunk in eachchunk(score)
            better = (score[chunk] > best_score[chunk]) | (arm == step.offered[0])
            expert_argmax[chunk] = ifelse(better, Float64(arm), expert_argmax[chunk])
            best_score[chunk] = ifelse(better, score[chunk], best_score[chunk])
        end
    end
end
