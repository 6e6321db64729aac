# NumPy's PCG64 generator, with its `random` and `integers`. Each lane is an independent stream.

const MULTIPLIER = 0x2360ed051fc65da44385df649fccf645
const STATE_HIGH, STATE_LOW, INCREMENT_HIGH, INCREMENT_LOW, HAS_UINT32, UINT32 = 0:5
const LOW_HALF = 0x00000000ffffffff

"Six words of state for each lane, `stride` elements apart."
struct Stream{U}
    words::PtrArray{U,1}
    stride::Int
end

@inline Stream(words::PtrArray) = Stream(words, 1)
@inline Base.getindex(rng::Stream, word::Int) = rng.words[word*rng.stride]
@inline Base.setindex!(rng::Stream, x, word::Int) = rng.words[word*rng.stride] = x
@inline get_state(rng::Stream) = (rng[STATE_HIGH], rng[STATE_LOW])
@inline get_increment(rng::Stream) = (rng[INCREMENT_HIGH], rng[INCREMENT_LOW])

@inline get_lane(rng::Stream{UInt64}, lane) = rng
@inline function get_lane(rng::Stream{Vec{W,UInt64}}, lane) where {W}
    words = flatten_rows(lanes_as_columns(rng.words))
    return Stream(subview(words, lane, 5W + 1), W)
end

@inline split_words(x::UInt128) = ((x >> 64) % UInt64, x % UInt64)

"`a * b + c` as a (high, low) pair. Vectors multiply halves, whose sums with `c` cannot overflow."
@inline multiply_add_wide(a::UInt64, b::UInt64, c::UInt64) = split_words(widemul(a, b) + c)
@inline function multiply_add_wide(a, b, c)
    a_low, a_high, b_low, b_high = a & LOW_HALF, a >>> 32, b & LOW_HALF, b >>> 32
    low_sum = a_low * b_low + (c & LOW_HALF)
    middle = a_high * b_low + (c >>> 32) + (low_sum >>> 32)
    cross_sum = a_low * b_high + (middle & LOW_HALF)
    high = a_high * b_high + (middle >>> 32) + (cross_sum >>> 32)
    return high, (cross_sum << 32) | (low_sum & LOW_HALF)
end

"`a * b + c` modulo 2^128, on (high, low) pairs."
@inline function multiply_add((a_high, a_low), (b_high, b_low), (c_high, c_low))
    high, low = multiply_add_wide(a_low, b_low, c_low)
    return high + (a_high * b_low + a_low * b_high + c_high), low
end

@inline advance_state(state, increment) = multiply_add(state, split_words(MULTIPLIER), increment)

@inline function permute_output(high, low)
    mixed, rotation = xor(high, low), high >>> 58
    return (mixed >>> rotation) | (mixed << ((64 - rotation) & 63))
end

"The next 64 bits. Only the lanes in `mask` advance."
@inline function next_uint64(rng::Stream, mask = true)
    state = get_state(rng)
    high, low = advance_state(state, get_increment(rng))
    rng[STATE_HIGH], rng[STATE_LOW] = ifelse(mask, high, state[1]), ifelse(mask, low, state[2])
    return permute_output(high, low)
end

@inline to_unit_interval(word::UInt64) = to_float(word >>> 11) * 2.0^-53
@inline function to_unit_interval(word::Vec)
    one_to_two = bitcast(Float64, (word >>> 12) | bitcast(UInt64, 1.0))
    return one_to_two - ifelse(word & 0x0000000000000800 == 0, 1.0, 1 - 2.0^-53)
end

@inline random(rng::Stream, mask = true) = to_unit_interval(next_uint64(rng, mask))

"The next 32 bits: the low half of a new word, and next time its high half."
@inline function next_uint32(rng::Stream, mask)
    buffered, needs_word = rng[UINT32], mask & (rng[HAS_UINT32] == 0)
    word = next_uint64(rng, needs_word)
    rng[UINT32] = ifelse(needs_word, word >>> 32, buffered)
    rng[HAS_UINT32] = ifelse(mask, xor(rng[HAS_UINT32], UInt64(1)), rng[HAS_UINT32])
    return ifelse(needs_word, word & LOW_HALF, buffered)
end

"An integer in 0:n-1, by Lemire's method, for the lanes in `mask`."
@inline function integers(rng::Stream{U}, n::Int, mask = similar_type(U, Bool)(true)) where {U}
    (n <= 1 || mask === false) && return similar_type(U, Int)(0)
    bound = n % UInt64 & LOW_HALF
    scaled = (next_uint32(rng, mask) & LOW_HALF) * bound
    any(mask & (scaled & LOW_HALF < bound)) &&
        (scaled = redraw_biased(rng, bound, copy_argument(scaled), mask))
    return bitcast(Int, scaled >>> 32)
end

@noinline function redraw_biased(rng, bound, scaled, pending)
    while any(pending &= scaled & LOW_HALF < Base.urem_int(UInt64(1) << 32, bound))
        scaled = ifelse(pending, next_uint32(rng, pending) * bound, scaled)
    end
    return scaled
end
