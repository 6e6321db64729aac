# All that a kernel may define or call. The docstring of `@import_interface` has the rules.

"A bandit algorithm. Its fields are its parameters, and all that it learns is in its state."
abstract type Policy end

"""
A policy that reads no context. In a simulation its methods also get 16 runs at once, with each
state element, arm and reward a `Vec`, so they must branch on data with `ifelse` or `any`.
"""
abstract type ContextFree <: Policy end

"A source of rewards that do not depend on the actions, as in pybandit/environments/base.py."
abstract type Environment end

"The dimensions of a bandit problem."
struct Problem
    arms::Int
    features::Int
    arm_features::Int
    resources::Int
end

# What a policy must define

"""
    start(policy, problem)

The layout of the state: a named tuple of `zeroed` and `filled` arrays, with the names, order and
shapes of the reference's. Rows are padded to `SIMD_WIDTH`, unless the policy is `ContextFree`.
"""
function start end

"""
    select(policy, state, step, rng)

Return one of `step.offered`. `state` has the arrays of `start` and `scratch`, by name. Only the
scratch arrays may change.
"""
function select end

"`update!(policy, state, step, arm, reward)` learns from one reward by changing the state."
function update! end

# What a policy may define

"The layout of working arrays, with padded rows. Their initial values must be valid for any state."
scratch(::Policy, problem) = (;)

"The fields of `Problem` that must not be 0. The Julia `Agent` checks them."
required_inputs(::Policy) = ()

"Whether a simulation should precompute `log_t(step)`."
@inline uses_log_t(::Policy) = false

"Whether a parameter is left to follow the scale of the rewards. See `reward_scale_state`."
@inline follows_reward_scale(::Policy) = false

"Called once for each step, before `select` or `update!`."
@inline prepare_step!(::Policy, state, step) = nothing

"Whether the state can hold this step's update. If not, Python raises `Policy.capacity_error`."
@inline has_capacity(::Policy, state) = true

"Whether the rows of the state are padded, as Python's `create_state_layout` decides."
@inline pads_state(policy::Policy) = !(policy isa ContextFree)

"Whether a traced kernel has recorded an error, after which a learner processes no more rows."
@inline has_failed(::Policy) = false

"""
Whether the policy has committed to one arm, after which `select` must return that arm and `update!`
must leave the state as it is. A simulation may then skip both. It is a mask in lanes.
"""
@inline has_stopped(::Policy, state) = false

"Fill `step.probabilities` after `select` returned `arm`. By default that arm has probability 1."
@inline function write_probabilities!(::Policy, state, step, arm)
    fill!(step.probabilities, 0.0)
    step.probabilities[arm] = 1.0
end

"""
For Thompson sampling, the distributions of the samples that `select` compares:
`NormalPosteriors(means, sds)` or `BetaPosteriors(alphas, betas)`, of rows with an element for each
arm. It may fill scratch rows to return, and cannot rely on what `select` left in them.
"""
@inline compute_posteriors!(::Policy, state, step) = nothing

"Set `step.probabilities[arm]` from `compute_posteriors!`, if defined. A wrapper delegates it."
@inline function write_propensity!(policy::Policy, state, step, arm)
    posteriors = @inline compute_posteriors!(policy, state, step)
    posteriors === nothing && return nothing
    step.probabilities[arm] = compute_propensity(posteriors, step.offered, arm)
    return nothing
end

"`compute_probabilities!(policy, state, step)` fills `step.probabilities`, for `@randomized`."
function compute_probabilities! end

"`@randomized P` defines `select` for the type `P` as one draw from its `compute_probabilities!`."
macro randomized(P)
    return quote
        @inline function (::typeof(select))(policy::$(esc(P)), state, step, rng)
            compute_probabilities!(policy, state, step)
            return sample_categorical(step, rng)
        end
        @inline (::typeof(write_probabilities!))(::$(esc(P)), state, step, arm) = nothing
    end
end

"`get_epsilon(policy, t)` is the probability that an `EpsilonGreedyBase` explores at step `t`."
function get_epsilon end

# What an environment defines

"""
    sample_rounds!(environment, workspace, first, steps, rng)

Fill the first `steps` rows of the workspace's `means` (steps, arms), `best_means`, `noise`, `costs`
(steps, arms, resources) and `draws`, for a run that has taken `first` steps. A row of `draws` is
the context, each arm's features, and one free element. The workspace also has the run's
`current_means` and arm `order`, and `drift_noise`, a scratch row with an element for each arm.
"""
function sample_rounds! end

"Draw what a run needs before its first step. Optional."
@inline sample_initial_means!(::Environment, workspace, rng) = nothing

"""
If the environment `replaces_arms` in Python: for one run, the arm to replace, its new mean, and the
number of steps to the next replacement. The first is at the workspace's `next_replacement[0]`.
"""
@inline sample_replacement(::Environment, rng) = (0, 0.0, 2^50)

"Whether the methods of a kernel type accept 16 runs at once. Optional."
supports_lanes(::Type{K}) where {K} = K <: ContextFree

"Whether the methods also accept a `Vec` as `step.t`, so that a wrapper can call them in lanes."
supports_lane_steps(::Type) = false

const DEFINABLE = split("""
    start select update! scratch required_inputs uses_log_t prepare_step! has_capacity
    write_probabilities! compute_probabilities! get_epsilon sample_rounds! sample_initial_means!
    supports_lanes follows_reward_scale compute_posteriors! write_propensity! pads_state
    has_failed sample_replacement has_stopped supports_lane_steps""")

"""
What a kernel may call, besides the types and the macro above.

Layouts and arrays (arrays/). An index is an `Int`, a `Vec` of them, or a chunk of 8 elements.
- `zeroed(size...)`, `filled(value, size...)`: an array in a layout.
- `PtrArray{T,N}`, `FloatArray{N}`: a row-major array. `length` is its first axis, `width` its last.
- `row(array, i)`, `subview(row, first, count)`, `as_matrix(row, rows, columns)`,
  `flatten_rows(matrix, rows)`, `merge_leading_axes(array)`: views.
- `foreach_simd(f, row)`: call `f` on indices and chunks that cover a row exactly.
- `eachchunk(row)`, `VecRanges(first, stop)`: the chunks of a padded row.
- `findmax_simd(row)`, `maximum_simd(row)`: the first maximum as (index, value), or as a value.
- `copy_row!(target, source)`, `initialize!(array, value)`: overwrite an array.

Arithmetic (simd/, numerics/), on scalars and on a `Vec`. `Vec8` has `SIMD_WIDTH` floats.
- `portable_exp`, `portable_log`, `sigmoid`: the bits of pybandit.numerics.
- `lane_sqrt`, `lane_abs`, `lane_min`, `lane_max`: one instruction each.
- `to_float(n)`, `floor_index(x, last)`: conversions, the second clamped to 0:last.
- `ring_index(t, size)`: the index of step `t` in a ring buffer.
- `is_set(parameter)`: false for the NaN that stands for None.
- `ordered_sum`, `ordered_dot`, `ordered_vecmat!(out, x, matrix)`, `interleaved_sum`,
  `interleaved_dot`: sums in the reference's order. `x` may be a row, a context, or `Squared(x)`.
- `NormalPosteriors`, `BetaPosteriors`: what `compute_posteriors!` returns.
- `entry_count(x)`, `get_entry(x, n)`: the stored entries of `x`, as (index, value).

Random numbers (random/), with the bits of NumPy's PCG64 `Generator`.
- `random(rng, mask)`, `integers(rng, n, mask)`, `standard_normal(rng)`: one draw. Only the
  lanes in the optional `mask` advance.
- `fill_random!(row, rng)`, `fill_normal!(row, rng)`: a draw for each element.
- `fill_noise!(row, sd, rng)`: the noise of Gaussian rewards, or of Bernoulli ones if `sd` is NaN.
- `sample_gamma!(scratch, shapes, rng)`, with `gamma_scratch(count)`: a gamma draw for each shape.
- `sample_means!(row, distribution, rng)`, `sample_mean`: arm means from a `MeanDistribution`.

The step (policies/step.jl), with the fields of Python's `Step` and a sparse `context`.
- `argmax_offered(scores, step)`: Python's `step.best`. `scores` is a row or a function of the arm.
- `fill_probabilities!(f, step)`: Python's `step.spread`, into `step.probabilities`.
- `fill_nan_probabilities!(step)`: report that no formula gives the probabilities.
- `offered_sum(row, step)`, `is_all_offered(step.offered)`, `log_t(step)`.

The scale of the rewards (policies/reward_scale.jl), for parameters whose defaults follow it.
- `reward_scale_state(policy)`: its part of the state, which is empty unless `follows_reward_scale`.
- `record_reward!`, `record_regression_reward!`: add a reward to that state.
- `scale_default(parameter, default, state, step)`, `get_reward_scale`, `compute_reward_scale`,
  `compute_ucb_scale`: the scale, or a default that is a multiple of it.
- `arm_scale_state`, `record_arm_reward!`, `scale_default_by_arm`: the same for each arm.

Forgetting (policies/forgetting.jl), for a policy with a field `forgetting_factor`.
- `has_forgetting(policy)`, `get_period_factor`: whether and by how much to discount.
- `decay_sum`, `decay_sums!`, `flush_to_zero!`, `MIN_MAGNITUDE`: decay without subnormal numbers.
- `discount_reward_scale!`, `get_reward_count`: the discounted scale of the rewards.

Policy families (policies/).
- `RunningMeanPolicy`, `EpsilonGreedyBase`, `update_running_mean!(state, arm, reward)`,
  `argmax_untried_first(score, pulls, step)`.
- `BoundedUCB`, with `get_reward_range` and `update_mean_and_scale!`: rewards in an interval.
- `shift_to_leader!`: values that matter only relative to the best arm's.
- `IdentificationPolicy`, with `identification_state`, `update_sample_mean!`, `record_stop!`,
  `arm_index_scratch` and `argmax_other_arms`. `FixedConfidencePolicy` adds `confidence_state`,
  `update_sample_variance!`, `compute_radius_weights`, `compute_radius`, `update_radius!`,
  `is_test_due`, `separate_arms!` and `test_all_arms!`.
- `round_robin_scratch`, `select_round_robin`, `advance_round_robin!`, `skip_inactive_arms!`: pull
  the active arms in turn.
- `PerArmRidgePolicy`, with `per_arm_state`, `per_arm_scratch`, `compute_estimates!`,
  `compute_variances!`, `argmax_pruned` and `update_arm_model!`: one ridge regression for each arm.
- `identity_matrices`, `ridge_scratch`, `compute_variance`, `update_udu_factors!`,
  `update_weights!`: a single ridge regression.
- `ExpertPolicy`, with a field of type `ExpertPool`, and `pool_scratch`, `get_advice!`,
  `compute_mixture!`, `mix_advice!`, `add_log_weights!` and `estimate_expert_rewards`.
- `context_index(capacity)`, `find_context(scratch, contexts, count, context)`: a hash index.
- `inner_states`, `inner_scratch`, `select_inner`, `write_inner_probabilities!`,
  `write_inner_propensity!`, `update_inner!`: for a wrapper, which reaches a context-free policy
  through a `KernelRef` field, `inner_policy`.
"""
const CALLABLE = split("""
    Policy ContextFree Environment Problem @randomized zeroed filled PtrArray FloatArray width
    row subview as_matrix flatten_rows merge_leading_axes foreach_simd eachchunk VecRanges
    findmax_simd maximum_simd copy_row! initialize! Vec Vec8 SIMD_WIDTH portable_exp
    portable_log sigmoid lane_sqrt lane_abs lane_min lane_max to_float floor_index ring_index
    is_set ordered_sum ordered_dot ordered_vecmat! interleaved_sum interleaved_dot Squared
    entry_count get_entry random NormalPosteriors BetaPosteriors write_inner_propensity!
    sample_gamma! integers standard_normal fill_random! fill_normal! fill_noise! gamma_scratch
    argmax_offered fill_probabilities! fill_nan_probabilities! offered_sum is_all_offered log_t
    RunningMeanPolicy EpsilonGreedyBase update_running_mean! argmax_untried_first
    PerArmRidgePolicy per_arm_state per_arm_scratch compute_estimates! argmax_pruned
    update_arm_model! identity_matrices ridge_scratch compute_variance update_udu_factors!
    update_weights! ExpertPolicy ExpertPool pool_scratch get_advice! compute_mixture!
    mix_advice! add_log_weights! estimate_expert_rewards context_index find_context KernelRef
    inner_states inner_scratch select_inner write_inner_probabilities! update_inner!
    reward_scale_state record_reward! record_regression_reward! scale_default get_reward_scale
    compute_reward_scale compute_ucb_scale compute_variances! MeanDistribution sample_means!
    sample_mean arm_scale_state record_arm_reward! scale_default_by_arm shift_to_leader!
    BoundedUCB get_reward_range update_mean_and_scale! MIN_MAGNITUDE has_forgetting decay_sum
    decay_sums! flush_to_zero! get_period_factor discount_reward_scale! get_reward_count
    IdentificationPolicy FixedConfidencePolicy identification_state confidence_state
    arm_index_scratch update_sample_mean! update_sample_variance! update_radius! test_all_arms!
    is_test_due separate_arms! compute_radius_weights compute_radius round_robin_scratch
    advance_round_robin! skip_inactive_arms! record_stop! select_round_robin argmax_other_arms""")

"""
Import every name of the kernel interface into the calling module.

A kernel is one file with one concrete subtype of `Policy` or `Environment`, and it sees only Base
and these names. It must not allocate, throw or dispatch at run time. Its fields are filled from the
Python attributes of the same names: `Float64` (NaN for None), `Int`, a `PtrArray`, or a struct of
those. All indices start at 0. Use `portable_exp`, `portable_log` and the `lane_` functions, since
Base's can throw, take no `Vec`, or give other bits than the NumPy reference.
"""
macro import_interface()
    return esc(IMPORT_STATEMENTS)
end

const IMPORT_STATEMENTS = Meta.parse("""begin
    import .$(nameof(@__MODULE__)): $(join(DEFINABLE, ", "))
    using .$(nameof(@__MODULE__)): $(join(CALLABLE, ", "))
end""")
