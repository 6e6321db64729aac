# Bulk sampling. `transform(word)` returns a draw and whether it is unfinished, in which case
# `finish(rng, word)` completes it with more words from the stream.

"Each lane draws from its own stream."
@inline function fill_draws!(transform, finish, out::PtrArray{<:Vec,1}, rng::Stream{<:Vec})
    for i in eachindex(out)
        words = next_uint64(rng)
        out[i], unfinished = @inline transform(words)
        for lane in active_lanes(unfinished)
            lanes_as_columns(out)[i, lane] = finish(get_lane(rng, lane), words[lane])
        end
    end
end

# One stream fills lanes by jumps: n steps map s to MULTIPLIER^n s + JUMP_SUMS[n] increment.
to_vectors(values) = map(n -> Vec(Tuple(VecElement(split_words(x)[n]) for x in values)), (1, 2))
const JUMP_POWERS = to_vectors(MULTIPLIER^n for n in 1:RUN_LANE_COUNT)
const JUMP_SUMS = to_vectors(sum(MULTIPLIER^k for k in 0:n-1) for n in 1:RUN_LANE_COUNT)
const MAX_JUMP = split_words(MULTIPLIER^RUN_LANE_COUNT)
const BATCH_SIZE = 512  # words generated at a time
const RunWords = Vec{RUN_LANE_COUNT,UInt64}
const MIN_BATCH_SIZE = 24

@inline function fill_draws!(transform, finish, out::FloatArray{1}, rng::Stream{UInt64})
    filled_count = 0
    while length(out) - filled_count >= MIN_BATCH_SIZE
        remaining = subview(out, filled_count, length(out) - filled_count)
        filled_count += fill_batch!(transform, finish, remaining, rng)
    end
    state, increment = get_state(rng), get_increment(rng)  # in registers, for a shorter chain
    for i in filled_count:length(out)-1
        state = rng[STATE_HIGH], rng[STATE_LOW] = advance_state(state, increment)
        value, unfinished = @inline transform(permute_output(state...))
        unfinished && ((value, state) = (finish(rng, permute_output(state...)), get_state(rng)))
        out[i] = value
    end
end

"Transform a batch of words, skipping those that `finish` consumes. Returns the draw count."
@inline function fill_batch!(transform, finish, out, rng)
    count = min(length(out), BATCH_SIZE) & -RUN_LANE_COUNT
    buffer = Ref{NTuple{3BATCH_SIZE + SIMD_WIDTH,UInt64}}()
    GC.@preserve buffer begin
        highs = wrap_ref(buffer, UInt64, 0, BATCH_SIZE)
        lows = wrap_ref(buffer, UInt64, BATCH_SIZE, BATCH_SIZE)
        values = wrap_ref(buffer, Float64, 2BATCH_SIZE, BATCH_SIZE + SIMD_WIDTH)
        offsets = multiply_add(JUMP_SUMS, get_increment(rng), (UInt64(0), UInt64(0)))
        state = multiply_add(JUMP_POWERS, get_state(rng), offsets)
        max_offset = map(half -> half[RUN_LANE_COUNT-1], offsets)
        for n in 0:count÷RUN_LANE_COUNT-1
            reinterpret_lanes(highs, RunWords)[n], reinterpret_lanes(lows, RunWords)[n] = state
            samples, unfinished = @inline transform(permute_output(state...))
            reinterpret_lanes(values, typeof(samples))[n] = ifelse(unfinished, NaN, samples)
            state = multiply_add(state, MAX_JUMP, max_offset)
        end
        values[VecRange(count)] = NaN
        consumed = written = 0
        while true
            while true  # copy up to the next NaN, which is also the end sentinel
                samples = values[VecRange(consumed)]
                valid = trailing_ones(bitmask(samples == samples))
                written + SIMD_WIDTH <= length(out) ? (out[VecRange(written)] = samples) :
                copy_row!(subview(out, written, valid), subview(values, consumed, valid))
                valid < SIMD_WIDTH && (consumed += valid; written += valid; break)
                consumed, written = consumed + SIMD_WIDTH, written + SIMD_WIDTH
            end
            last_word = min(consumed, count - 1)
            rng[STATE_HIGH], rng[STATE_LOW] = highs[last_word], lows[last_word]
            consumed == count && return written
            out[written] = finish(rng, permute_output(highs[last_word], lows[last_word]))
            written += 1
            while lows[consumed] != rng[STATE_LOW]
                (consumed += 1) == count && return written
            end
            consumed += 1
        end
    end
end

@noinline function fill_random!(out, rng::Stream)
    fill_draws!(word -> (to_unit_interval(word), false), (_, _) -> 0.0, out, rng)
    return out
end
