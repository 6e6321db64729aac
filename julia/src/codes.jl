# The calling convention of an entry point, and the integer codes that Python reads by name.

const Address = Ptr{UInt8}
const CODES = Pair{Symbol,Any}[:SIMD_WIDTH => SIMD_WIDTH, :RUN_LANE_COUNT => RUN_LANE_COUNT]

"Define `names` as the constants 0, 1, 2, ..., and add them to the handshake."
macro codes(names...)
    codes = [name => n - 1 for (n, name) in pairs(names)]
    append!(CODES, codes)
    return esc(Expr(:block, (:(const $name = $code) for (name, code) in codes)...))
end

# Operations: a policy's as a learner, any kernel's in a simulation, an inner policy's, the core's.
@codes(
    NO_OPERATION, MEASURE_POLICY, RESET_LEARNER, DECIDE, WRITE_PROPENSITY, LEARN, REPLAY,
    BEGIN_RUNS, RUN_STEPS,
    RESET_INNER_STATE, RESET_INNER_SCRATCH, SELECT_INNER, WRITE_INNER_PROBABILITIES,
    WRITE_INNER_PROPENSITY, UPDATE_INNER,
    MEASURE_SIMULATION, SIMULATE, REDUCE_SUMS, SAMPLE,
)

@codes DONE PAUSED NEEDS_ADVICE NEEDS_ROUNDS CAPACITY_EXCEEDED

"A compiled kernel with its parameters. The sizes are a policy's, in 8-byte words for one run."
struct KernelRef
    entry_point::Ptr{Cvoid}
    parameters::Address
    state_size::Int
    scratch_size::Int
end

@inline function call_kernel((; entry_point, parameters)::KernelRef, operation::Int, argument::Ptr)
    # Removes the null check of `ccall`, which could throw.
    entry_point == C_NULL && Base.llvmcall("unreachable", Cvoid, Tuple{})
    return ccall(entry_point, Int, (Int, Address, Address), operation, parameters, argument)
end
