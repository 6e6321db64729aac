struct Uniform <: ContextFree end

start(::Uniform, problem) = (;)

select(::Uniform, state, step, rng) = step.offered[integers(rng, length(step.offered))]

write_probabilities!(::Uniform, state, step, arm) =
    fill_probabilities!(_ -> 1 / length(step.offered), step)

update!(::Uniform, state, step, arm, reward) = nothing
