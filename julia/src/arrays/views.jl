# Views of an array's memory. None extends outside it.

@inline wrap_pointer(::Type{T}, data::Ptr, n::Int) where {T} = PtrArray{T,1}(data, (n,), (n,))

"The `count` elements of a row that start at `first`."
@inline function subview(array::PtrArray{T,1}, first::Int, count::Int) where {T}
    check_index(first + count, length(array) + 1)
    return PtrArray{T,1}(array.data + first * sizeof(T), (count,), (row_capacity(array) - first,))
end

"A row together with its padding."
@inline with_padding(x::PtrArray{T,1}) where {T} = wrap_pointer(T, x.data, row_capacity(x))

"A row as a matrix with no padding."
@inline function as_matrix(array::PtrArray{T,1}, rows::Int, columns::Int) where {T}
    check_index(rows * columns, length(array) + 1)
    return PtrArray{T,2}(array.data, (rows, columns), (columns, columns))
end

"The first `rows` rows of a matrix with no padding, as one row."
@inline flatten_rows(array::PtrArray{T,2}, rows::Int = length(array)) where {T} =
    wrap_pointer(T, array.data, check_index(rows, length(array) + 1) * width(array))

"The `count` rows of a matrix that start at `first`."
@inline function slice_rows(array::PtrArray{T,2}, first::Int, count::Int) where {T}
    check_index(first + count, length(array) + 1)
    return PtrArray{T,2}(row(array, first).data, (count, width(array)), array.strides)
end

"The first two axes as one."
@inline merge_leading_axes(x::PtrArray{T,3}) where {T} =
    PtrArray{T,2}(x.data, (length(x) * x.size[2], width(x)), Base.tail(x.strides))

"The first row of a matrix, repeated `count` times with a stride of 0."
@inline repeat_row(array::PtrArray{T,2}, count::Int) where {T} =
    PtrArray{T,2}(array.data, (count, width(array)), (0, row_capacity(array)))

"A row of vectors as a matrix with one column for each lane."
@inline lanes_as_columns(array::PtrArray{Vec{W,T},1}) where {W,T} =
    PtrArray{T,2}(array.data, (length(array), W), (W, W))
@inline lanes_as_columns(array::PtrArray{<:Scalar,1}) = as_matrix(array, length(array), 1)

"A row of scalars as a row of `T`, which is a scalar or a `Vec`."
@inline reinterpret_lanes(array::PtrArray{<:Scalar,1}, ::Type{T}) where {T} =
    wrap_pointer(T, array.data, length(array) ÷ lane_count(T))

"The `count` elements that start at `first` in a `Ref`, which the caller must preserve."
@inline wrap_ref(buffer::Ref, ::Type{T}, first::Int, count::Int) where {T} =
    wrap_pointer(T, pointer_from_objref(buffer) + 8first, count)

"Prefetch a row. `i` may be out of bounds, since nothing is read."
@inline function prefetch_row(array::FloatArray{2}, i::Int)
    @nounroll for line in 0:(width(array)-1)>>3
        prefetch(array.data + 8 * (i * array.strides[1] + 8line))
    end
end
