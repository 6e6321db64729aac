# The C entry points, `(operation, parameters, argument) -> Int`, and the JSON that describes them
# to Python. An entry point never allocates, compiles or throws.

"The argument of `MEASURE_POLICY`. `sizes` gets `measure_policy`, then every state array's shape."
struct Measurement
    problem::Problem
    sizes::PtrArray{Int,1}
end

@noinline function write_sizes!(policy, (; problem, sizes)::Measurement)
    shapes = map(spec -> spec.size, values(start(policy, problem)))
    words = reduce((a, b) -> (a..., b...), shapes; init = measure_policy(policy, problem))
    foreach(n -> (sizes[n-1] = @inbounds words[n]), eachindex(words))
    return DONE
end

@inline function run_operation(kernel::K, operation::Int, argument::Address)::Int where {K}
    if operation == RUN_STEPS || operation == BEGIN_RUNS
        job = Ptr{Simulation}(argument)
        run(T) = operation == RUN_STEPS ? run_steps!(kernel, job, T) : begin_runs!(kernel, job, T)
        return supports_lanes(K) && unsafe_load(job).in_lanes == 1 ? run(RunVec) : run(Float64)
    elseif K <: Environment
        return DONE
    elseif DECIDE <= operation <= REPLAY
        return process_rows!(kernel, operation, Ptr{Batch}(argument))
    elseif K <: ContextFree && operation >= RESET_INNER_STATE
        return dispatch_inner_operation(kernel, operation, argument)
    elseif operation == RESET_LEARNER
        return reset_learner!(kernel, unsafe_load(Ptr{Learner}(argument)))
    end
    return write_sizes!(kernel, unsafe_load(Ptr{Measurement}(argument)))
end

"The core's entry point, which has no parameters."
function entry_point(operation::Int, ::Address, argument::Address)::Int
    operation == SAMPLE && return sample!(unsafe_load(Ptr{Sample}(argument)))
    job = Ptr{Simulation}(argument)
    operation == MEASURE_SIMULATION && return measure_simulation(unsafe_load(job))
    operation == REDUCE_SUMS && return reduce_sums!(unsafe_load(job))
    operation == SIMULATE || return DONE
    unsafe_load(job).group_count > 1 && return simulate_with_compaction!(job)
    return unsafe_load(job).in_lanes == 1 ? simulate!(job, RunVec) : simulate!(job, Float64)
end

# These run in each unit's build, so they use few types, all of which the core has compiled.
to_json(value::Integer) = string(value)
to_json(object::Vector{Pair{Symbol,Any}}) =
    "{" * join(String["\"$key\": " * to_json(value) for (key, value) in object], ", ") * "}"
function to_json(@nospecialize(T::DataType))
    T <: PtrArray && return "[\"$(nameof(T.parameters[1]))\", $(T.parameters[2]::Int)]"
    isprimitivetype(T) && return "\"$(nameof(T))\""
    return to_json(map_fields(identity, T))
end

map_fields(f, @nospecialize(T::DataType)) =
    Pair{Symbol,Any}[fieldname(T, n) => f(fieldtype(T, n)) for n in 1:fieldcount(T)]

is_kernel_type(@nospecialize(T)) = isconcretetype(T) && T <: Union{Policy,Environment}
is_layout_type(@nospecialize(T)) =
    isconcretetype(T) && T <: NamedTuple && T.parameters[2] <: Tuple{Vararg{ArraySpec}}
get_rank(@nospecialize(Spec)) = Spec.parameters[2]

"The one kernel type that `unit` defines."
function find_kernel_type(unit::Module)
    defined = filter(name -> isdefined(unit, name), names(unit; all = true))
    types = unique(filter(is_kernel_type, Any[getglobal(unit, name) for name in defined]))
    length(types) == 1 || error(
        "a kernel must define exactly one struct that is a subtype of Policy or ContextFree, " *
        "with no type parameters, but it defines $(length(types))")
    isbitstype(types[1]) || error(
        "$(nameof(types[1])) must be immutable, with fields of type Float64, Int or PtrArray{T,N}")
    return types[1]
end

"The one kernel type in `unit`, and JSON with its fields and the rank of each array of its state."
function describe_kernel(unit::Module)
    K = find_kernel_type(unit)
    layouts = K <: Policy ? Base.return_types(start, Tuple{K,Problem}) : Any[@NamedTuple{}]
    if !(length(layouts) == 1 && is_layout_type(layouts[1]))
        error("start(policy, problem) must return a named tuple of `zeroed` and `filled` arrays")
    end
    return K, to_json(Pair{Symbol,Any}[
        :parameters => K, :state => map_fields(get_rank, layouts[1]),
        :supports_lanes => supports_lanes(K), :is_context_free => K <: ContextFree,
        :supports_lane_steps => supports_lane_steps(K),
    ])
end

"Define `handshake()` in the calling module: JSON with `description` and its `entry_point` address."
macro define_handshake(description)
    return esc(quote
        const DESCRIPTION = $description
        function handshake()
            address = @cfunction(entry_point, Int, (Int, Ptr{UInt8}, Ptr{UInt8}))
            return string("[", string(UInt(address)), ",", DESCRIPTION, "]")
        end
        precompile(entry_point, (Int, Ptr{UInt8}, Ptr{UInt8}))
        precompile(handshake, ())
    end)
end

"Make the calling module the compiled unit of the kernel in `file`."
macro compile_kernel(file)
    return esc(Expr(:toplevel,
        :(PyBanditCore.@import_interface),
        :(include($file)),
        :(const Kernel, KERNEL_DESCRIPTION = $describe_kernel($__module__)),
        :(entry_point(operation::Int, parameters::$Address, argument::$Address) =
            operation == $NO_OPERATION ? $DONE :
            $run_operation(unsafe_load(Ptr{Kernel}(parameters)), operation, argument)),
        :(PyBanditCore.@define_handshake KERNEL_DESCRIPTION),
    ))
end

const STRUCT_TYPES = (
    Simulation, SuppliedRounds, RewardDistribution, ArmReset, Learner, Batch, RowQueue, Measurement,
    Sample,
)
const STRUCTS = Pair{Symbol,Any}[nameof(T) => T for T in STRUCT_TYPES]
@define_handshake to_json(Pair{Symbol,Any}[:codes => CODES, :structs => STRUCTS])
precompile(describe_kernel, (Module,))

"The handshake of the unit `name`. Its depot goes first in the search paths while it loads."
function load_unit(name::String, depot::String)::String
    pushfirst!(DEPOT_PATH, depot), pushfirst!(LOAD_PATH, joinpath(depot, "src"))
    try
        unit = Base.require(Base.PkgId(name))
        return Base.invokelatest(Base.invokelatest(getglobal, unit, :handshake))
    finally
        popfirst!(DEPOT_PATH), popfirst!(LOAD_PATH)
    end
end

"""
The C function that loads a unit after the start. `request` has the unit's name, its depot and the
core's depot, as C strings. It writes the handshake, or an error message, to `capacity` bytes at
`output`, and returns the length, negated for an error.

pybandit/backends/julia/unit_loader.py decides which threads may call it. A collection would wait
forever for a thread that runs Python, so the collector is off meanwhile.
"""
function load_requested_unit(capacity::Int, request::Address, output::Address)::Int
    was_enabled = GC.enable(false)
    name, depot, core = (unsafe_string(unsafe_load(Ptr{Address}(request), n)) for n in 1:3)
    depots, environments = copy(DEPOT_PATH), copy(LOAD_PATH)
    text, sign = try
        copy!(DEPOT_PATH, [depot, core, dirname(dirname(Sys.STDLIB))])
        copy!(LOAD_PATH, [joinpath(depot, "src"), joinpath(core, "src"), "@stdlib"])
        # `require` would precompile it, and wait for the event loop of another thread.
        Base.isprecompiled(Base.PkgId(name)) || error("its image in $depot is missing or stale")
        load_unit(name, depot), 1
    catch exception
        sprint(showerror, exception)::String, -1
    finally
        copy!(DEPOT_PATH, depots), copy!(LOAD_PATH, environments)
    end
    count = min(ncodeunits(text), capacity)
    GC.@preserve text unsafe_copyto!(output, pointer(text), count)
    GC.enable(was_enabled)
    return sign * count
end

"""
Load the packages in `units`, a path list of alternating names and depots. Returns a JSON list of
the address of `load_requested_unit`, the core's handshake and theirs.
"""
function load_units(units::String)
    entries = split(units, Sys.iswindows() ? ';' : ':'; keepempty = false)
    loader = @cfunction(load_requested_unit, Int, (Int, Ptr{UInt8}, Ptr{UInt8}))
    handshakes = [string(UInt(loader)), handshake()]
    for (name, depot) in Iterators.partition(entries, 2)
        push!(handshakes, load_unit(String(name), String(depot)))
    end
    return "[" * join(handshakes, ",") * "]"
end
precompile(load_requested_unit, (Int, Address, Address))
precompile(load_units, (String,))
