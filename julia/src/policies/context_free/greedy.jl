struct Greedy <: RunningMeanPolicy
    initial::Float64
    step_size::Float64
end

select(::Greedy, (; mean), step, rng) = argmax_offered(mean, step)
