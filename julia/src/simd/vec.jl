# SIMD vectors. Code written for `Vec` also runs on scalars.

struct Vec{W,T}
    data::NTuple{W,VecElement{T}}
end

const RUN_LANE_COUNT = 16  # runs simulated in one vector; 8 and 32 are slower
const SIMD_WIDTH = 8  # adjacent arms, features or experts in one vector
const HALF_WIDTH = SIMD_WIDTH ÷ 2
const Vec8 = Vec{SIMD_WIDTH,Float64}
const Mask{W} = Vec{W,Bool}
const Scalar = Union{Float64,Int,UInt64,Bool}

@inline convert_lane(::Type{UInt64}, x::Int) = x % UInt64
@inline convert_lane(::Type{T}, x) where {T} = T(x)
@inline Vec{W,T}(x::Scalar) where {W,T} =
    Vec{W,T}(ntuple(_ -> VecElement(convert_lane(T, x)), Val(W)))
@inline Vec{W,T}(x::Vec{W,T}) where {W,T} = x
@inline Base.getindex(x::Vec, lane::Int) = @inbounds x.data[lane+1].value

"The vector of `f(lane)`. Lane indices start at 0."
@generated map_lanes(f, ::Val{W}) where {W} = quote
    @inline
    Vec(($((:(VecElement(@inline f($lane))) for lane in 0:W-1)...),))
end

@inline lane_indices(::Vec{W}) where {W} = map_lanes(identity, Val(W))
@inline lane_indices(::Scalar) = 0
lane_count(::Type{<:Vec{W}}) where {W} = W
lane_count(::Type{<:Scalar}) = 1

"The type with element type `E` and the lane count of the first argument."
similar_type(::Type{<:Vec{W}}, ::Type{E}) where {W,E} = Vec{W,E}
similar_type(::Type{<:Scalar}, ::Type{E}) where {E} = E

llvm_type(W, T) = "<$W x $(T === Float64 ? "double" : T === Bool ? "i8" : "i64")>"

"An expression that runs `code`, which leaves its result in %r, on the vectors in `inputs`."
function emit_llvmcall(code, W, Result, inputs::Pair...)
    program = "$code\nret $(llvm_type(W, Result)) %r"
    types = Tuple{(NTuple{W,VecElement{T}} for (_, T) in inputs)...}
    values = (:($name.data) for (name, _) in inputs)
    call = :(Base.llvmcall($program, NTuple{$W,VecElement{$Result}}, $types, $(values...)))
    return :(Vec{$W,$Result}($call))
end

const ARITHMETIC = (
    (Float64,) => (:+ => "fadd", :- => "fsub", :* => "fmul", :/ => "fdiv"),
    (Int, UInt64) => (:+ => "add", :- => "sub", :* => "mul", :<< => "shl", :>>> => "lshr"),
    (Int, UInt64, Bool) => (:& => "and", :| => "or", :xor => "xor"),
)
const COMPARISONS = (
    Float64 => (:< => "fcmp olt", :<= => "fcmp ole", :(==) => "fcmp oeq"),
    Int => (:< => "icmp slt", :<= => "icmp sle", :(==) => "icmp eq"),
    UInt64 => (:< => "icmp ult", :<= => "icmp ule", :(==) => "icmp eq"),
)

for W in (SIMD_WIDTH, RUN_LANE_COUNT)
    bits, flags = "<$W x i1>", llvm_type(W, Bool)
    for (types, operations) in ARITHMETIC, T in types, (f, name) in operations
        body = emit_llvmcall("%r = $name $(llvm_type(W, T)) %0, %1", W, T, :a => T, :b => T)
        @eval @inline Base.$f(a::Vec{$W,$T}, b::Vec{$W,$T}) = $body
    end
    for (T, operations) in COMPARISONS, (f, name) in operations
        code = "%c = $name $(llvm_type(W, T)) %0, %1\n%r = zext $bits %c to $flags"
        body = emit_llvmcall(code, W, Bool, :a => T, :b => T)
        @eval @inline Base.$f(a::Vec{$W,$T}, b::Vec{$W,$T}) = $body
    end
    for T in (Float64, Int, UInt64)
        V = llvm_type(W, T)
        code = "%c = trunc $flags %0 to $bits\n%r = select $bits %c, $V %1, $V %2"
        body = emit_llvmcall(code, W, T, :mask => Bool, :a => T, :b => T)
        @eval @inline Base.ifelse(mask::Mask{$W}, a::Vec{$W,$T}, b::Vec{$W,$T}) = $body
    end
    for From in (Float64, Int, UInt64), To in (Float64, Int, UInt64)
        code = "%r = bitcast $(llvm_type(W, From)) %0 to $(llvm_type(W, To))"
        body = emit_llvmcall(code, W, To, :x => From)
        @eval @inline bitcast(::Type{$To}, x::Vec{$W,$From}) = $body
    end
    V, Data = llvm_type(W, Float64), NTuple{W,VecElement{Float64}}
    program = """
        declare $V @llvm.sqrt.v$(W)f64($V)
        define $V @root($V %0) alwaysinline {
            %r = call $V @llvm.sqrt.v$(W)f64($V %0)
            ret $V %r
        }"""
    @eval @inline lane_sqrt(x::Vec{$W,Float64}) =
        Vec(Base.llvmcall($((program, "root")), $Data, Tuple{$Data}, x.data))
    code = "%c = trunc $flags %0 to $bits\n%b = bitcast $bits %c to i$W\n" *
           "%r = zext i$W %b to i64\nret i64 %r"
    @eval @inline bitmask(mask::Mask{$W}) =
        Base.llvmcall($code, UInt64, Tuple{NTuple{$W,VecElement{Bool}}}, mask.data)
end

for f in (:+, :-, :*, :/, :<<, :>>>, :&, :|, :xor, :<, :<=, :(==))
    @eval @inline Base.$f(a::L, b::Scalar) where {L<:Vec} = $f(a, L(b))
    @eval @inline Base.$f(a::Scalar, b::L) where {L<:Vec} = $f(L(a), b)
end
@inline Base.ifelse(mask::Mask, a::L, b::Scalar) where {L<:Vec} = ifelse(mask, a, L(b))
@inline Base.ifelse(mask::Mask, a::Scalar, b::L) where {L<:Vec} = ifelse(mask, L(a), b)
@inline Base.ifelse(mask::Mask{W}, a::T, b::T) where {W,T<:Scalar} = ifelse(mask, Vec{W,T}(a), b)
@inline Base.:!(mask::Mask) = xor(mask, true)
@inline Base.:-(x::Vec{W,Float64}) where {W} = bitcast(Float64, xor(bitcast(UInt64, x), SIGN_BIT))
@inline Base.any(mask::Mask) = bitmask(mask) != 0

const SIGN_BIT = UInt64(1) << 63
@inline bitcast(::Type{T}, x::Scalar) where {T} = reinterpret(T, x)
@inline bitmask(mask::Bool) = UInt64(mask)

# Single instructions, for scalars too. Base's versions throw, or branch on NaN and signed zeros.
@inline lane_sqrt(x::Float64) = Base.sqrt_llvm(x)
@inline lane_max(a, b) = ifelse(a > b, a, b)
@inline lane_min(a, b) = ifelse(a < b, a, b)
@inline lane_abs(x) = bitcast(Float64, bitcast(UInt64, x) & ~SIGN_BIT)

# An integer n below 2^52 is the low bits of the float 2^52 + n. AVX2 has no other conversion.
const TWO_52 = 2.0^52
@inline to_float(n::Scalar) = Float64(n % Int)
@inline to_float(n::Vec) =
    bitcast(Float64, bitcast(UInt64, n) | bitcast(UInt64, TWO_52)) - TWO_52

"`floor(x)` as an index from 0 to `last`. It is in range for any `x`, NaN included."
@inline function floor_index(x, last::Int)
    clamped = lane_min(lane_max(x, 0.0), Float64(last))
    nearest = clamped + TWO_52
    rounded_index = bitcast(Int, nearest) - bitcast(Int, TWO_52)
    return ifelse(nearest - TWO_52 > clamped, rounded_index - 1, rounded_index)
end

"An iterator over the lanes in which a mask is true, for branches that few lanes take."
struct ActiveLanes
    bits::UInt64
end
@inline active_lanes(mask) = ActiveLanes(bitmask(mask))
@inline Base.iterate(lanes::ActiveLanes, remaining = lanes.bits) =
    remaining == 0 ? nothing : (trailing_zeros(remaining), remaining & (remaining - 1))

@inline get_lane(x::Vec, lane) = x[lane]
@inline get_lane(x::Scalar, lane) = x
