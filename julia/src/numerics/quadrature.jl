# The probability that one of several variables is the maximum, as in
# pybandit/numerics/quadrature.py. A `family` of distributions defines the three functions below.

"`describe_variable(family, index)` has the `mode`, `width` and `radius` of one variable."
function describe_variable end

"`compute_log_density(variable, grid, chunk)` at `grid.nodes[chunk]`, up to a constant."
function compute_log_density end

"Fill the two rows of `grid.features` with functions of the nodes that all the variables share."
@inline compute_node_features!(family, grid) = nothing

const MIN_PROBABILITY = 1e-30
const NODES_PER_UNIT, MAX_NODES_PER_SIDE = 6, 192
const CENTER_OFFSET, LOWER_BOUND_OFFSET = 1.5, 4.0
const MIN_RELATIVE_SCALE, MIN_LOG_DENSITY = 0.03, -100.0
const SQUARING_COUNT, QUADRATURE_TOLERANCE, MAX_QUADRATURE_PASSES = 9, 0.02, 3
const MIN_REFINED_PROBABILITY = 1e-15
const GRID_ROW_COUNT, GRID_STRIDE = 7, 2MAX_NODES_PER_SIDE + SIMD_WIDTH

"The probability that the variable `index` is the maximum of those in `indices`."
@inline function integrate_maximum(family, indices, index)
    center, scale = choose_grid(family, indices, index)
    buffer, probability = Ref{NTuple{GRID_ROW_COUNT * GRID_STRIDE,Float64}}(), 1.0
    GC.@preserve buffer for _ in 1:MAX_QUADRATURE_PASSES
        radius = 0.0
        @nounroll for i in indices
            variable = describe_variable(family, i)
            radius = lane_max(lane_abs(variable.mode - center) + variable.radius, radius)
        end
        (; nodes, weights, terms) = grid = create_grid!(buffer, center, scale, radius)
        normalizer = compute_integrand!(grid, family, indices, index)
        total = even_total = 0.0
        @nounroll for pair in 0:length(terms)÷2-1
            total, even_total = total + terms[2pair] + terms[2pair+1], even_total + terms[2pair]
        end
        (probability = total / normalizer) < MIN_REFINED_PROBABILITY && break
        lane_abs(total - 2 * even_total) <= QUADRATURE_TOLERANCE * total && break
        steepest, _ = findmax_simd(n -> compute_increment(terms, n), length(terms) - 1, Float64)
        center, scale = nodes[steepest], scale * weights[steepest] / NODES_PER_UNIT
    end
    return lane_min(lane_max(probability, MIN_PROBABILITY), 1.0)
end

@inline compute_increment(terms, n) = subview(terms, 1, length(terms) - 1)[n] - terms[n]

@inline function choose_grid(family, indices, index)
    (; mode, width), highest, center, scale = describe_variable(family, index), -Inf, 0.0, 0.0
    @nounroll for i in indices
        other = describe_variable(family, i)
        share = i == index ? 1.0 : width * width / (other.width * other.width + width * width)
        product_mode = mode + (other.mode - mode) * share
        product_width = other.width * lane_sqrt(share)
        lower_bound = product_mode - LOWER_BOUND_OFFSET * product_width
        lower_bound > highest || continue
        highest, scale = lower_bound, product_width
        center = product_mode - CENTER_OFFSET * scale
    end
    return center, lane_max(scale, MIN_RELATIVE_SCALE * width)
end

"The nodes and weights that cover `radius` on both sides of `center`, and working rows."
@inline function create_grid!(buffer, center, scale, radius)
    extent = portable_log(2 * radius / scale) * (NODES_PER_UNIT / HALF_WIDTH)
    side_count = HALF_WIDTH * (1 + floor_index(extent, MAX_NODES_PER_SIDE ÷ HALF_WIDTH - 1))
    get_row(n, extra = 0) = wrap_ref(buffer, Float64, n * GRID_STRIDE, 2side_count + extra)
    nodes, weights = get_row(0), get_row(1)
    for chunk in eachchunk(nodes)
        offsets = to_float(lane_indices(Vec8(0.0))) + (to_float(chunk.first - side_count) + 0.5)
        exp_t = portable_exp(offsets / NODES_PER_UNIT)
        nodes[chunk] = center + scale * (0.5 * (exp_t - 1 / exp_t))
        weights[chunk] = 0.5 * (exp_t + 1 / exp_t)
    end
    features, terms, sums, padded = (get_row(2), get_row(3)), get_row(4), get_row(5), get_row(6, 2)
    return (; nodes, weights, features, terms, sums, padded)
end

"Fill `grid.terms`, and return the normalizer of the density of `index`."
@inline function compute_integrand!(grid, family, indices, index)
    (; terms, sums, padded), count, normalizer = grid, length(grid.terms), 1.0
    previous, masses, next = ntuple(n -> subview(padded, n - 1, count), Val(3))
    padded[0] = padded[count+1] = 0.0
    fill!(terms, 1.0)
    compute_node_features!(family, grid)
    @nounroll for i in indices
        compute_masses!(masses, describe_variable(family, i), grid)
        total = 0.0
        for n in eachindex(masses)
            sums[n] = total += masses[n]
        end
        normalizer = ifelse(i == index, total, normalizer)
        for chunk in eachchunk(terms)
            below = sums[chunk] - 0.5 * masses[chunk]
            cdf = (below - next[chunk] * (1 / 24) + previous[chunk] * (1 / 24)) / total
            terms[chunk] *= i == index ? masses[chunk] : lane_min(lane_max(cdf, 0.0), 1.0)
        end
    end
    return normalizer
end

@inline function compute_masses!(masses, variable, grid)
    peaks = Vec8(-Inf)
    for chunk in eachchunk(masses)
        masses[chunk] = logs = compute_log_density(variable, grid, chunk)
        peaks = lane_max(logs, peaks)
    end
    peak = reduce_lanes(lane_max, peaks)
    for chunk in eachchunk(masses)
        masses[chunk] = compute_density(masses[chunk] - peak) * grid.weights[chunk]
    end
end

@inline function compute_density(logs)
    root = 1.0 + lane_max(logs, MIN_LOG_DENSITY) * (1 / (1 << SQUARING_COUNT))
    density = 1.0 + root * root
    for _ in 1:SQUARING_COUNT
        density *= density
    end
    return density
end
