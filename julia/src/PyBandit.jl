"""
The kernels of pybandit, for Julia programs: every built-in policy, and `Agent` to run one.
Arm indices start at 0. `interface.jl` documents how to define a policy.
"""
module PyBandit

const CHECK_BOUNDS = Base.JLOptions().check_bounds != 2  # on, unless --check-bounds=no

include("core.jl")

for (directory, _, files) in walkdir(joinpath(@__DIR__, "policies"))
    include_dependency(directory)  # so that a new file is noticed
    paths = [joinpath(directory, file) for file in files if endswith(file, ".jl")]
    foreach(include, setdiff(paths, CORE_PATHS))
end

include("agent.jl")

end
