using PyBandit
using PyBandit: Vec, Vec8, VecRange, allocate!, findmax_simd, map_lanes, reduce_lanes
using PyBandit: BetaPosteriors, NormalPosteriors, compute_propensity, transpose_tiles
using Test

"The error of `f(x)` in units in the last place."
count_ulps(f, exact, x) = Float64(abs(f(x) - exact(big(x))) / eps(Float64(exact(big(x)))))

"Policies that are defined outside the package, as a user's are."
module UserPolicies
import PyBandit
PyBandit.@import_interface

struct RoundRobin <: ContextFree
    offset::Int
end
start(::RoundRobin, (; arms)) = (pulls = zeroed(arms),)
select(policy::RoundRobin, state, step, rng) =
    ring_index(step.t, length(step.offered)) + policy.offset
update!(::RoundRobin, state, step, arm, reward) = state.pulls[arm] += 1

struct Proportional <: Policy end
@randomized Proportional
start(::Proportional, (; arms)) = (weight = filled(1.0, arms),)
compute_probabilities!(::Proportional, (; weight), step) =
    fill_probabilities!(arm -> weight[arm] / offered_sum(weight, step), step)
update!(::Proportional, (; weight), step, arm, reward) = weight[arm] += reward
end

run_agent(reward, agent, steps) =
    [(arm = select(agent); update!(agent, reward(arm)); arm) for _ in 1:steps]

@testset "PyBandit" begin
    @testset "portable_exp and portable_log are within 2 ulp, and equal in every lane" begin
        powers = range(-745, 709.78; length = 4001)
        for (f, exact, xs) in (
            (PyBandit.portable_exp, exp, [powers; range(-1, 1; length = 2001)]),
            (PyBandit.portable_log, log, [exp.(powers); range(0.5, 2; length = 2000)]),
        )
            @test maximum(x -> count_ulps(f, exact, x), xs) < 2
            @test all(x -> f(Vec8(x))[3] === f(x), xs)
        end
    end

    @testset "shuffles, reductions and floor_index" begin
        square = ntuple(i -> map_lanes(j -> 10.0i + j, Val(8)), 8)
        transposed = transpose_tiles(square[1:4])
        @test [transposed[2][lane] for lane in 0:7] == [11, 21, 31, 41, 15, 25, 35, 45]
        @test transpose_tiles(transposed) === square[1:4]
        @test reduce_lanes(+, square[1]) == 108
        @test [PyBandit.sum_each(square)[i-1] for i in 1:8] == [80i + 28 for i in 1:8]
        @test PyBandit.floor_index.([-3.0, NaN, 2.5, 3.0, 1e300], 5) == [0, 0, 2, 3, 5]
    end

    @testset "findmax_simd returns the first of $count tied maxima" for count in (3, 16, 21, 40)
        roots = Any[]
        scores = allocate!(roots, Float64, count)
        GC.@preserve roots for first in 0:count-1
            for i in eachindex(scores)
                scores[i] = i >= first && iseven(i - first) ? 0.0 : -1.0
            end
            scores[first] = -0.0
            @test findmax_simd(scores)[1] == first
        end
    end

    @testset "compute_propensity gives $expected" for (P, first, second, expected) in (
        (NormalPosteriors, [0, 5], [3, 4], [0.158655, 0.841345]),
        (NormalPosteriors, [1, 1, 1], [0, 0, 1], [1 / 2, 0, 1 / 2]),
        (NormalPosteriors, [0, 5, 0], [Inf, 1, Inf], [1 / 2, 1 / 4, 1 / 4]),
        (NormalPosteriors, [0, 0], [Inf, Inf], [3 / 4, 1 / 4]),
        (NormalPosteriors, [0, 0, Inf, Inf], [1, Inf, 0, 0], [0, 1 / 2, 1 / 2, 0]),
        (BetaPosteriors, [1, 2, 7], [1, 1, 1], [0.1, 0.2, 0.7]),
        (BetaPosteriors, [1, 3e14], [1, 7e14], [0.7, 0.3]),
    )
        roots, arms = Any[], 0:length(expected)-1
        rows = ntuple(_ -> allocate!(roots, Float64, length(arms)), 2)
        GC.@preserve roots begin
            foreach(arm -> (rows[1][arm] = first[arm+1]; rows[2][arm] = second[arm+1]), arms)
            propensities = [compute_propensity(P(rows...), arms, arm) for arm in arms]
            @test propensities ≈ expected rtol = 0.005
        end
    end

    @testset "Agent learns with a built-in policy" begin
        agent = Agent(PyBandit.UCB1(sqrt(2)); arms = 3)
        actions = run_agent(==(1), agent, 200)
        @test actions[1:4] == [0, 1, 2, 1]
        @test count(==(1), actions) > 180
        @test_throws ArgumentError update!(agent, 1.0)

        agent = Agent(PyBandit.LinUCB(0.5, 1.0); arms = 2, features = 2)
        for t in 1:100
            arm = select(agent, [t % 2, 1 - t % 2])
            update!(agent, arm == t % 2)
        end
        @test (select(agent, [0, 1]), select(agent, [1, 0])) == (0, 1)
        @test_throws ArgumentError select(agent, [1.0])
    end

    @testset "Agent rejects a problem without the policy's inputs" begin
        @test_throws "needs arms >= 1, not 0" Agent(PyBandit.Uniform(); arms = 0)
        @test_throws "needs features >= 1, not 0" Agent(PyBandit.LinUCB(1.0, 1.0); arms = 2)
        @test_throws "needs arm_features" Agent(PyBandit.SharedLinUCB(1.0, 1.0); arms = 2)
    end

    @testset "Agent runs a user-defined policy" begin
        @test run_agent(==(1), Agent(UserPolicies.RoundRobin(0); arms = 3), 5) == [0, 1, 2, 0, 1]
        actions = run_agent(==(1), Agent(UserPolicies.Proportional(); arms = 3), 1000)
        @test count(==(1), actions) > 950
        @test_throws BoundsError run_agent(==(1), Agent(UserPolicies.RoundRobin(1); arms = 3), 3)
    end

    @testset "bounds checks cover reads and writes" begin
        roots = Any[]
        array = allocate!(roots, Float64, 2, 5)
        GC.@preserve roots begin
            @test_throws BoundsError array[2, 0]
            @test_throws BoundsError array[0, 5] = 1.0
            @test_throws BoundsError array[1, VecRange(0)]
            @test_throws BoundsError array[Vec{8,Int}(0), Vec{8,Int}(-1)]
        end
    end

    @testset "no name shadows one that Base exports" begin
        shared = setdiff(names(PyBandit; all = true), [:eval, :include])
        filter!(name -> Base.isexported(Base, name), shared)
        @test filter(name -> getglobal(PyBandit, name) !== getglobal(Base, name), shared) == []
    end

    @testset "interface.jl documents every name that it lists" begin
        source = read(joinpath(pkgdir(PyBandit), "src", "interface.jl"), String)
        is_mentioned(name) = occursin(Regex("`\\Q$name\\E[`({ ]"), source)
        keywords = "(@inline |function |abstract type |struct )*"
        has_docstring(name) = occursin(Regex("\"\\n$keywords\\Q$name\\E[( \\n]"), source)
        listed = [PyBandit.DEFINABLE; PyBandit.CALLABLE]
        @test filter(name -> !isdefined(PyBandit, Symbol(name)), listed) == []
        @test filter(name -> !is_mentioned(name) && !has_docstring(name), listed) == []
    end
end
