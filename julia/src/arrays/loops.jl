# Loops along a row: by chunks for a row of scalars, and by elements for a row of vectors.

@inline pad_length(n::Int) = (n + SIMD_WIDTH - 1) & -SIMD_WIDTH

struct VecRanges
    first::Int
    stop::Int
end
@inline VecRanges(stop::Int) = VecRanges(0, stop)
@inline Base.iterate(ranges::VecRanges, i = ranges.first) =
    i < ranges.stop ? (VecRange(i), i + SIMD_WIDTH) : nothing

"The indices below `count`, in decreasing order. A range with a step could throw."
@inline count_down(count::Int) = (count - n for n in 1:count)

"The chunks that cover a padded row."
@inline eachchunk(array::PtrArray) = VecRanges(width(array))

"The mask of the lanes of `chunk` that are in the row, and not in its padding."
@inline is_in_row(x::PtrArray, chunk::VecRange) = lane_indices(Vec8(0.0)) < width(x) - chunk.first

"How many of `count` elements of type `T` to process as chunks."
@inline vectorized_length(count::Int, ::Type{T}) where {T} =
    T === Float64 && count >= 2SIMD_WIDTH ? count & -SIMD_WIDTH : 0

"Call `f` on chunks and scalar indices that cover a row exactly."
@inline function foreach_simd(f, array::PtrArray{T,1}) where {T}
    simd_length = vectorized_length(length(array), T)
    T === Float64 && for chunk in VecRanges(simd_length)
        @inline f(chunk)
    end
    @nounroll for i in simd_length:length(array)-1
        @inline f(i)
    end
end

@inline copy_row!(target, source) = foreach_simd(i -> (target[i] = source[i]), source)
@inline Base.fill!(array::PtrArray, x) = foreach_simd(i -> (array[i] = x), array)

"The index of the first maximum of `score(i)` for i below `count`, and that score."
@inline function findmax_simd(score, count::Int, ::Type{T}) where {T}
    peak, index = T(@inline score(0)), similar_type(T, Int)(0)
    simd_length = vectorized_length(count, T)
    if T === Float64 && simd_length > 0
        peaks, offsets = Vec8(peak), Vec{SIMD_WIDTH,Int}(0)
        for chunk in VecRanges(simd_length)
            scores = @inline score(chunk)
            offsets, peaks = ifelse(scores > peaks, chunk.first, offsets), lane_max(scores, peaks)
        end
        peak = reduce_lanes(lane_max, peaks)
        # Lanes that never exceed score(0) still hold it, and lane 0 has the lowest index of those.
        indices = ifelse(peaks < peak, count - 1, offsets + lane_indices(peaks))
        index = reduce_lanes(lane_min, indices)
    end
    @nounroll for i in max(simd_length, 1):count-1
        candidate = @inline score(i)
        index, peak = ifelse(candidate > peak, i, index), lane_max(candidate, peak)
    end
    return index, peak
end

@inline findmax_simd(array::PtrArray{T,1}) where {T} = findmax_simd(i -> array[i], length(array), T)

"The maximum of a padded row."
@inline maximum_simd(array::PtrArray{<:Vec}) = findmax_simd(array)[2]
@inline function maximum_simd(array::FloatArray{1})
    peaks = Vec8(-Inf)
    for chunk in eachchunk(array)
        peaks = ifelse(is_in_row(array, chunk), lane_max(array[chunk], peaks), peaks)
    end
    return reduce_lanes(lane_max, peaks)
end
