# A wrapper calls a context-free policy through that policy's entry point, so each is compiled once
# for all combinations. The inner state is one opaque row of the wrapper's state.

"The argument of an inner policy's operations, in the lanes of `T`. `select` returns in `arm`."
struct InnerCall{T,Word,Arm}
    lane_count::Int
    problem::Problem
    state::Address
    scratch::Address
    offered::Offered
    probabilities::PtrArray{T,1}
    rng::Stream{Word}
    t::T
    arm::Arm
    reward::T
end

get_call_type(::Type{T}) where {T} = InnerCall{T,similar_type(T, UInt64),similar_type(T, Int)}

@inline function call_inner(kernel, operation, instance, step::Step{T}, rng, arm, reward) where {T}
    (; offered, probabilities), (; state, scratch, t) = step, instance
    stream = rng === nothing ? Stream(wrap_pointer(similar_type(T, UInt64), C_NULL, 0)) : rng
    call = Ref(InnerCall(
        lane_count(T), Problem(length(probabilities), 0, 0, 0), Address(state.data),
        Address(scratch.data), offered, probabilities, stream, T(t), similar_type(T, Int)(arm),
        T(reward),
    ))
    GC.@preserve call call_kernel(kernel, operation, pointer_from_objref(call))
    return call[].arm
end

@inline log_t(step::Step{T,T}) where {T<:Vec} = portable_log(step.t)

"`instance` is a named tuple of the inner policy's `state` row, its `scratch` row and its `t`."
@inline select_inner(kernel, instance, step, rng) =
    call_inner(kernel, SELECT_INNER, instance, step, rng, 0, 0.0)
@inline write_inner_probabilities!(kernel, instance, step, arm) =
    call_inner(kernel, WRITE_INNER_PROBABILITIES, instance, step, nothing, arm, 0.0)
@inline write_inner_propensity!(kernel, instance, step, arm) =
    call_inner(kernel, WRITE_INNER_PROPENSITY, instance, step, nothing, arm, 0.0)
@inline update_inner!(kernel, instance, step, arm, reward) =
    call_inner(kernel, UPDATE_INNER, instance, step, nothing, arm, reward)

"The initial value of a row that the inner policy initializes itself."
struct InnerReset
    kernel::KernelRef
    operation::Int
    arms::Int
end

"An array with `count` states of the inner policy as its rows."
inner_states(kernel, (; arms), count) =
    filled(InnerReset(kernel, RESET_INNER_STATE, arms), count, kernel.state_size)
inner_scratch(kernel, (; arms)) =
    filled(InnerReset(kernel, RESET_INNER_SCRATCH, arms), kernel.scratch_size)

@noinline function initialize!(array::PtrArray{T,1}, reset::InnerReset, _ = 0) where {T}
    (; kernel, operation, arms) = reset
    probabilities = wrap_pointer(T, C_NULL, arms)  # only its length is read
    step = Step(; t = 0.0, offered = Offered(arms, NO_CONTEXT.indices), probabilities)
    call_inner(kernel, operation, (state = array, scratch = array, step.t), step, nothing, 0, 0.0)
    return nothing
end

"The inner policy's side of `call_inner`."
@inline function dispatch_inner_operation(policy::P, operation, address) where {P<:ContextFree}
    # `lane_count` is the first field.
    in_lanes = supports_lane_steps(P) && unsafe_load(Ptr{Int}(address)) > 1
    return in_lanes ? run_inner_operation(policy, operation, Ptr{get_call_type(RunVec)}(address)) :
           run_inner_operation(policy, operation, Ptr{get_call_type(Float64)}(address))
end

@inline function load_call(policy, address::Ptr{<:InnerCall{T}}) where {T}
    (; problem, t, offered, probabilities) = call = unsafe_load(address)
    state = attach(policy, problem, call.state, call.scratch, T)
    return call, state, Step(; t, offered, probabilities)
end

# Each frequent operation is its own function, so that it loads only the fields that it uses.
@inline run_inner_operation(policy, operation, address::Ptr{<:InnerCall{T}}) where {T} =
    operation == SELECT_INNER ? run_inner_select(policy, address) :
    operation == UPDATE_INNER ? run_inner_update(policy, address) :
    run_other_inner_operation(policy, operation, address)

@noinline function run_inner_select(policy, address::Ptr{Call}) where {Call}
    call, state, step = load_call(policy, address)
    selected = call_select(policy, state, step, call.rng)
    unsafe_store!(Ptr{typeof(call.arm)}(address + get_arm_offset(Call)), selected)
    return DONE
end

@noinline function run_inner_update(policy, address)
    call, state, step = load_call(policy, address)
    call_update!(policy, state, step, call.arm, call.reward)
    return DONE
end

@noinline function run_other_inner_operation(policy, operation, address)
    (; problem, arm), state, step = load_call(policy, address)
    if operation == RESET_INNER_STATE
        reset!(state, start(policy, problem))
    elseif operation == RESET_INNER_SCRATCH
        reset!(state, scratch(policy, problem))
    elseif arm isa Int  # lanes are for simulations, which need no probabilities
        operation == WRITE_INNER_PROPENSITY ? write_propensity!(policy, state, step, arm) :
        write_probabilities!(policy, state, step, arm)
    end
    return DONE
end

@generated get_arm_offset(::Type{Call}) where {Call} =
    Int(fieldoffset(Call, findfirst(==(:arm), fieldnames(Call))))
