# All that kernels share. Each kernel gives the same bits as its NumPy reference, so arithmetic
# keeps the reference's order and uses no fused or reassociated operation.

const CORE_PATHS = [normpath(@__DIR__, "$name.jl") for name in split("""
    simd/vec simd/shuffles simd/hints arrays/ptr_array arrays/views arrays/loops arrays/layouts
    numerics/elementary numerics/sums numerics/quadrature numerics/posteriors
    random/pcg64 random/seeding random/bulk random/normal random/samplers
    codes interface policies/step policies/reward_scale policies/context_index
    policies/forgetting policies/wrappers/inner_policy
    policies/context_free/running_mean policies/context_free/epsilon_greedy_base
    policies/context_free/bounded_ucb policies/context_free/relative_values
    policies/identification/base policies/identification/round_robin
    policies/linear/ridge policies/linear/ridge_pruning policies/linear/ridge_lookahead
    policies/experts/pool policies/experts/base
    environments/distributions environments/priors
    drivers/common drivers/feedback drivers/metrics drivers/simulation drivers/supplied_rounds
    drivers/compaction drivers/replacement drivers/steps drivers/learner drivers/sample
""")]

foreach(include, CORE_PATHS)
