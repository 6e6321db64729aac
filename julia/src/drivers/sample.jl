# The numeric primitives by themselves, so that Python can compare them with NumPy's.

"Each of `requests` selects the primitive that fills one row of `values`."
struct Sample
    entropy::PtrArray{Int,1}
    spawned::Int
    run::Int
    stream::Int
    rng_state::PtrArray{UInt64,1}
    requests::PtrArray{Int,1}
    values::FloatArray{2}
end

# A request of -n selects `integers(rng, n)`. exp and log apply to the row's current values.
@codes RANDOM_REQUEST NORMAL_REQUEST EXP_REQUEST LOG_REQUEST

@noinline function sample!(job::Sample)
    rng = Stream(job.rng_state)
    seed!(rng, job.entropy, job.spawned == 1, job.run, job.stream)
    for i in eachindex(job.requests)
        request, x = job.requests[i], row(job.values, i)
        request == RANDOM_REQUEST && fill_random!(x, rng)
        request == NORMAL_REQUEST && fill_normal!(x, rng)
        request == EXP_REQUEST && foreach_simd(j -> (x[j] = portable_exp(x[j])), x)
        request == LOG_REQUEST && foreach_simd(j -> (x[j] = portable_log(x[j])), x)
        request < 0 && foreach(j -> (x[j] = integers(rng, -request)), eachindex(x))
    end
    return DONE
end
