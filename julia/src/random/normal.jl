# NumPy's `standard_normal`: Marsaglia and Tsang's ziggurat, with NumPy's tables.

include_dependency("ziggurat.txt")
const LAYERS = split.(readlines(joinpath(@__DIR__, "ziggurat.txt"))[2:end])
const LAYER_LIMITS, LAYER_WIDTHS, LAYER_HEIGHTS =
    (Tuple(parse.(Float64, getindex.(LAYERS, column))) for column in 1:3)
const TAIL_START, TAIL_SCALE = 3.6541528853610087963519472518, 0.27366123732975827203338247596
const LIBM = Sys.iswindows() ? "ucrtbase" : Sys.isapple() ? "libm.dylib" : "libm.so.6"

# NumPy takes these two from the C library, so the same bits need the same library.
c_log1p(x) = ccall((:log1p, LIBM), Float64, (Float64,), x)
c_exp(x) = ccall((:exp, LIBM), Float64, (Float64,), x)

@inline lookup(column, layer::Int) = @inbounds column[layer+1]
@inline lookup(column, layer::Vec{W}) where {W} =
    map_lanes(lane -> lookup(column, layer[lane]), Val(W))

# A gather is slow, so each layer is one word. All widths share their top nine bits, which hold the
# top nine of the limit instead. `finish_normal` resolves the cases that those do not decide.
const WIDTH_BITS = typemax(UInt64) >> 9
const WIDTH_PREFIX = only(unique(bitcast.(UInt64, LAYER_WIDTHS) .& ~WIDTH_BITS))
const PACKED_LAYERS = map(LAYER_LIMITS, LAYER_WIDTHS) do limit, width
    UInt64(limit) >> 43 << 55 | bitcast(UInt64, width) & WIDTH_BITS
end

@inline get_layer(word) = bitcast(Int, word & 0x00000000000000ff)
@inline get_distance(word) = (word >>> 9) & 0x000fffffffffffff

"The point that `word` selects in its layer, and whether it may need a rejection test."
@inline function ziggurat_point(word)
    layer, distance = lookup(PACKED_LAYERS, get_layer(word)), get_distance(word)
    signed_width = bitcast(Float64, layer & WIDTH_BITS | WIDTH_PREFIX | (word << 55) & SIGN_BIT)
    return to_float(distance) * signed_width, distance >>> 43 >= layer >>> 55
end

@noinline function finish_normal(rng::Stream{UInt64}, word::UInt64)
    while true
        (x, _), layer = ziggurat_point(word), get_layer(word)
        to_float(get_distance(word)) < lookup(LAYER_LIMITS, layer) && return x
        layer == 0 && return word >>> 17 & 1 == 1 ? -sample_tail(rng) : sample_tail(rng)
        low, high = lookup(LAYER_HEIGHTS, layer), lookup(LAYER_HEIGHTS, layer - 1)
        (high - low) * random(rng) + low < c_exp(-0.5 * x * x) && return x
        word = next_uint64(rng)
    end
end

function sample_tail(rng)
    while true
        x = -TAIL_SCALE * c_log1p(-random(rng))
        y = -c_log1p(-random(rng))
        y + y > x * x && return TAIL_START + x
    end
end

@inline standard_normal(rng::Stream{UInt64}) = finish_normal(rng, next_uint64(rng))

@noinline function fill_normal!(out, rng::Stream)
    fill_draws!(ziggurat_point, finish_normal, out, rng)
    return out
end
