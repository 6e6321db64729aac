# A layout is a named tuple of `ArraySpec`s: the consecutive arrays in a block of memory.

struct ArraySpec{V,N}
    value::V
    size::NTuple{N,Int}
end

"An array initialized to `value`, or to `value(row, column)`. An `Int` gives an integer array."
@inline filled(value, size::Int...) = ArraySpec(value, size)
@inline zeroed(size::Int...) = ArraySpec(0.0, size)

column_index(i, j) = j

element_type(::Type{T}, ::ArraySpec) where {T} = T
element_type(::Type{T}, ::ArraySpec{typeof(column_index)}) where {T} = similar_type(T, Int)
element_type(::Type{T}, ::ArraySpec{V}) where {T,V<:Union{Int,UInt64}} = similar_type(T, V)

@inline row_strides(size::Tuple{Int}, capacity) = (capacity,)
@inline function row_strides(size::Tuple, capacity)
    inner = row_strides(Base.tail(size), capacity)
    return (length(inner) == 1 ? capacity : size[2] * inner[1], inner...)
end

@inline function map_layout(spec::ArraySpec{V,N}, address, ::Type{T}, pad::Bool) where {V,N,T}
    E, capacity = element_type(T, spec), pad ? pad_length(spec.size[end]) : spec.size[end]
    array = PtrArray{E,N}(address, spec.size, row_strides(spec.size, capacity))
    return array, address + prod(Base.front(spec.size)) * capacity * sizeof(E)
end

"The layout's arrays with the lanes of `T`, starting at `address`, and the address after them."
@generated function map_layout(layout::NamedTuple{names}, address, ::Type{T}, pad) where {names,T}
    statements, arrays = Expr[], Symbol[]
    for name in names
        array = last(push!(arrays, gensym(name)))
        push!(statements, :(($array, address) = map_layout(layout.$name, address, T, pad)))
    end
    return :(@inline; $(statements...); (NamedTuple{names}(($(arrays...),)), address))
end

@inline initial_value(value::Scalar, i, j) = value
@inline initial_value(value, i, j) = value(i, j)

@noinline function initialize!(array::PtrArray{T,1}, value::V, i = 0) where {T,V}
    padded_row = with_padding(array)
    for j in eachindex(padded_row)
        padded_row[j] = j < length(array) ? initial_value(value, i, j) : 0
    end
end

@noinline function initialize!(array::PtrArray, value::V, _ = 0) where {V}
    for i in eachindex(array)
        initialize!(row(array, i), value, i)
    end
end

"Set the arrays to their initial values, and their padding to zero."
@generated function reset!(arrays, layout::NamedTuple{names}) where {names}
    statements = [:(initialize!(arrays.$name, layout.$name.value)) for name in Symbol[names...]]
    return :(@inline; $(statements...); nothing)
end
