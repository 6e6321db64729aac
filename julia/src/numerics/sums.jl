# Sums in the order of pybandit/numerics/sums.py. They vectorize across outputs, never along a sum.

"The nonzero entries of a vector, in increasing index order."
struct SparseVector
    indices::PtrArray{Int,1}
    values::FloatArray{1}
end

"A vector with each entry squared."
struct Squared{X}
    x::X
end

@inline entry_count(x::FloatArray{1}) = length(x)
@inline entry_count(x::SparseVector) = length(x.values)
@inline entry_count(squared::Squared) = entry_count(squared.x)

"The index and value of a vector's `n`th stored entry."
@inline get_entry(x::FloatArray{1}, n) = (n, x[n])
@inline get_entry(x::SparseVector, n) = (x.indices[n], x.values[n])
@inline function get_entry(squared::Squared, n)
    i, value = get_entry(squared.x, n)
    return i, value * value
end

"The sum of `f(index, value)` over a vector's entries, in order."
@inline function ordered_sum(f, x)
    total = 0.0
    @nounroll for n in 0:entry_count(x)-1
        total += @inline f(get_entry(x, n)...)
    end
    return total
end

@inline ordered_sum(x::FloatArray{1}) = ordered_sum((_, value) -> value, x)
@inline ordered_dot(x, y::FloatArray{1}) = ordered_sum((i, value) -> value * y[i], x)

"The sum of `term(chunk)` over a padded row. Terms must be zero in the padding."
@inline function interleaved_sum(term, array::FloatArray{1})
    total = Vec8(0.0)
    for chunk in eachchunk(array)
        total += @inline term(chunk)
    end
    return reduce_lanes(+, total)
end

@inline interleaved_sum(x::FloatArray{1}) = interleaved_sum(chunk -> x[chunk], x)
@inline interleaved_dot(x, y) = interleaved_sum(chunk -> x[chunk] * y[chunk], x)

"`out = x' matrix`. With `triangular`, the zeros below the diagonal are not read."
@inline function ordered_vecmat!(out, x, matrix::FloatArray{2}, triangular = Val(false))
    column, zero = 0, Vec8(0.0)
    while column < width(matrix)
        remaining = width(matrix) - column
        if remaining > 3SIMD_WIDTH
            vecmat_panel!(out, x, matrix, triangular, column, 0, (zero, zero, zero, zero))
        elseif remaining > 2SIMD_WIDTH
            vecmat_panel!(out, x, matrix, triangular, column, 0, (zero, zero, zero))
        elseif remaining > SIMD_WIDTH
            vecmat_panel!(out, x, matrix, triangular, column, 0, (zero, zero))
        else
            vecmat_panel!(out, x, matrix, triangular, column, 0, (zero,))
        end
        column += 4SIMD_WIDTH
    end
    return out
end

# A panel keeps up to four vectors of sums in registers, and stores each after its last term.
@inline vecmat_panel!(out, x, matrix, ::Val, column, n, ::Tuple{}) = nothing
@inline function vecmat_panel!(
    out, x, matrix, shape::Val{triangular}, column, n, sums::Tuple,
) where {triangular}
    @nounroll while n < entry_count(x)
        i, value = get_entry(x, n)
        triangular && i >= column + SIMD_WIDTH && break
        sums = add_multiple(sums, value, row(matrix, i), column)
        n += 1
    end
    out[VecRange(column)] = first(sums)
    return vecmat_panel!(out, x, matrix, shape, column + SIMD_WIDTH, n, Base.tail(sums))
end

@inline add_multiple(::Tuple{}, value, array, column) = ()
@inline add_multiple(sums::Tuple, value, array, column) =
    (first(sums) + value * array[VecRange(column)],
     add_multiple(Base.tail(sums), value, array, column + SIMD_WIDTH)...)
