# What a policy sees at one decision, as in pybandit/policies/step.py.

"The `count` available arms: those in `listed`, or all the arms if it is empty."
struct Offered
    count::Int
    listed::PtrArray{Int,1}
end

@inline is_all_offered(offered::Offered) = length(offered.listed) == 0
@inline Base.length(offered::Offered) = offered.count
@inline Base.getindex(offered::Offered, n::Int) = is_all_offered(offered) ? n : offered.listed[n]
@inline Base.getindex(::Offered, n::Vec) = n  # lanes are for simulations, which offer every arm
@inline Base.iterate(offered::Offered, n = 0) = n < offered.count ? (offered[n], n + 1) : nothing

const NO_CONTEXT = SparseVector(wrap_pointer(Int, C_NULL, 0), wrap_pointer(Float64, C_NULL, 0))
const NO_ROWS = FloatArray{2}(C_NULL, (0, 0), (0, 0))

"""
One decision. `t` is a float, or a `Vec` where `supports_lane_steps`. `has_new_arms` is whether an
arm can return to its prior during the run. The last four fields are optimizations:
- `log_t` is `portable_log(t)` where the driver has tabulated it.
- `logged_arm` is the only arm that can match in a replay, so `select` may return any other value
  once that arm cannot win.
- `lookahead_contexts` holds this context and those of the next steps, where they are known.
- `decision_number` indexes those steps. With delayed feedback it is ahead of `t`.
"""
Base.@kwdef struct Step{T,C}
    t::C
    offered::Offered
    probabilities::PtrArray{T,1}
    context::SparseVector = NO_CONTEXT
    arm_features::FloatArray{2} = NO_ROWS
    advice::FloatArray{2} = NO_ROWS
    costs::FloatArray{1} = NO_CONTEXT.values
    has_new_arms::Bool = false
    log_t::Float64 = NaN
    logged_arm::Int = -1
    lookahead_contexts::FloatArray{2} = NO_ROWS
    decision_number::Float64 = NaN
end

const STEP_FIELDS = fieldnames(Step)  # Julia 1.10 would compute them in every step, and allocate

"A copy of `step` with the fields in `changes` replaced."
@inline function replace_fields(step::Step, changes::NamedTuple)
    fields = NamedTuple{STEP_FIELDS}(ntuple(n -> getfield(step, n), Val(length(STEP_FIELDS))))
    return Step(merge(fields, changes)...)
end

@inline log_t(step::Step) = is_set(step.log_t) ? step.log_t : portable_log(step.t)

"Whether a parameter has a value. None in Python is NaN here."
@inline is_set(parameter::Float64) = !isnan(parameter)

@inline fill_nan_probabilities!(step) = fill!(step.probabilities, NaN)

"The offered arm with the highest `score(arm)`. Ties go to the lowest arm."
@inline function argmax_offered(score, step::Step{T}) where {T}
    (; offered) = step
    (T <: Vec || is_all_offered(offered)) && return findmax_simd(score, length(offered), T)[1]
    leader, best_score = offered[0], -Inf
    for arm in offered
        candidate = score(arm)
        candidate > best_score && ((leader, best_score) = (arm, candidate))
    end
    return leader
end

@inline argmax_offered(scores::PtrArray, step::Step) = argmax_offered(arm -> scores[arm], step)

"Set `step.probabilities` to `probability(arm)` for the offered arms, and to 0 for the rest."
@inline function fill_probabilities!(probability, step::Step{T}) where {T}
    (; offered, probabilities) = step
    if T <: Vec || is_all_offered(offered)
        foreach_simd(i -> (@inline; probabilities[i] = @inline probability(i)), probabilities)
    else
        next = 0
        for arm in eachindex(probabilities)
            is_offered = next < length(offered) && offered[next] == arm
            probabilities[arm] = is_offered ? probability(arm) : 0.0
            next += is_offered
        end
    end
    return probabilities
end

"The sum of an array's elements for the offered arms, in order."
@inline function offered_sum(array::PtrArray{T,1}, step::Step) where {T}
    total = T(0.0)
    @nounroll for arm in step.offered
        total += array[arm]
    end
    return total
end

"The first offered arm at which the cumulative sum of `step.probabilities` exceeds one `random`."
@inline function sample_categorical(step::Step{T}, rng) where {T}
    (; offered, probabilities) = step
    u, total, index = random(rng), T(0.0), similar_type(T, Int)(0)
    @nounroll for n in 0:length(offered)-2
        total += probabilities[offered[n]]
        index = ifelse(total <= u, index + 1, index)
        length(offered) > 2SIMD_WIDTH && !any(total <= u) && break
    end
    return offered[index]
end

"The index of step `t` in a ring buffer of `size` elements."
@inline ring_index(t::Float64, size::Int) = Base.urem_int(floor_index(t - 1, 2^51), size)
