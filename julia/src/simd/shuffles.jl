# Shuffles and reductions across lanes.

"The lanes `sources` of the concatenation of `a` and `b`."
@generated function shuffle(a::Vec{W,T}, b::Vec{W,T}, ::Val{sources}) where {W,T,sources}
    V, indices = llvm_type(W, T), join(("i32 $lane" for lane in sources), ", ")
    N = length(sources)
    code = "%r = shufflevector $V %0, $V %1, <$N x i32> <$indices>\nret $(llvm_type(N, T)) %r"
    In, Out = NTuple{W,VecElement{T}}, NTuple{N,VecElement{T}}
    return :(@inline; Vec(Base.llvmcall($code, $Out, Tuple{$In,$In}, a.data, b.data)))
end

"Reduce the lanes of `x` with `f`, pairwise by halves."
@inline function reduce_lanes(f, x::Vec{SIMD_WIDTH})
    x = f(x, shuffle(x, x, Val((4, 5, 6, 7, 0, 1, 2, 3))))
    x = f(x, shuffle(x, x, Val((2, 3, 0, 1, 6, 7, 4, 5))))
    return f(x[0], x[1])
end

"`reduce_lanes(+, vector)` of eight vectors, one result in each lane."
@inline sum_each(vectors::NTuple{8,Vec8}) = only(add_halves(add_halves(add_halves(vectors))))

@inline function add_halves(vectors::NTuple{N,Vec8}) where {N}
    swapped = swap_index_bit(vectors, Val(N ÷ 2))
    return ntuple(n -> swapped[n] + swapped[n+N÷2], Val(N ÷ 2))
end

@inline concatenate(low, high) = shuffle(low, high, Val((0, 1, 2, 3, 4, 5, 6, 7)))
@inline split_halves(x::Vec8) = shuffle(x, x, Val((0, 1, 2, 3))), shuffle(x, x, Val((4, 5, 6, 7)))

"Transpose the two 4 by 4 tiles that four vectors hold in their low and high halves."
@inline transpose_tiles(rows::NTuple{4,Vec8}) = swap_index_bit(swap_index_bit(rows, Val(1)), Val(2))

"Swap one `bit` of each element's row index with the same bit of its column index."
@generated function swap_index_bit(rows::NTuple{N}, ::Val{bit}) where {N,bit}
    new_rows = map(0:N-1) do i
        sources = ntuple(n -> (n - 1) & ~bit | i & bit | ((n - 1) & bit == 0 ? 0 : 8), 8)
        :(shuffle(rows[$(i & ~bit + 1)], rows[$((i | bit) + 1)], Val($sources)))
    end
    return :(@inline; ($(new_rows...),))
end
