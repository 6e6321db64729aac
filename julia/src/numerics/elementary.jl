# `exp` and `log` with the bits of pybandit/numerics/elementary.py, on any CPU.

const LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
const ROUNDER = 6755399441055744.0

@inline power_of_two(biased) = bitcast(Float64, biased << 52)

@inline function portable_exp(x)
    y = lane_min(lane_max(x, -746.0), 709.782712893384)
    rounded = y * 1.4426950408889634 + ROUNDER
    exponent = rounded - ROUNDER
    r = (y - exponent * LN2_HIGH) - exponent * LN2_LOW
    square = r * r
    even = 1 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = r * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    near_one = 1 + (odd + odd) / (even - odd)
    # Two factors reach the subnormal numbers, and only the second rounds.
    twice_biased = bitcast(Int, rounded) - (bitcast(Int, ROUNDER) - 2046)
    half = twice_biased >>> 1
    return near_one * power_of_two(half) * power_of_two(twice_biased - half)
end

@inline function portable_log(x)
    tiny = x < 1e-300
    bits = bitcast(Int, ifelse(tiny, lane_max(x * 2.0^100, 2.0^-974), x))
    # Subtracting the bits of sqrt(1/2) puts the mantissa between that and sqrt(2).
    biased = (bits + ((1023 << 52) - bitcast(Int, 0.7071067811865476))) >>> 52
    f = bitcast(Float64, bits - ((biased - 1023) << 52)) - 1
    exponent = to_float(biased) - ifelse(tiny, 1123.0, 1023.0)
    s = f / (2 + f)
    square = s * s
    series = square * (2 / 15 + square * (2 / 17 + square * (2 / 19)))
    series = square * (2 / 9 + square * (2 / 11 + square * (2 / 13 + series)))
    series = square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + series)))
    return exponent * LN2_HIGH + (f - (s * (f - series) - exponent * LN2_LOW))
end

@inline sigmoid(x) = 1 / (1 + portable_exp(-x))
