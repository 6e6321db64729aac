# Hints to the compiler and the CPU. None changes a result.

"Keep the compiler from unrolling a loop, which is slower for a low trip count."
macro nounroll(loop)
    hints = (Symbol("llvm.loop.unroll.disable"),), (Symbol("llvm.loop.vectorize.enable"), false)
    push!(loop.args[2].args, Expr(:loopinfo, hints...))
    return esc(loop)
end

"Return `x` through a branch on `x == guess`, so that the CPU can execute speculatively."
@inline function speculate_equal(x::Int, guess::Int)
    prediction = opaque(guess)
    return x == guess ? prediction : opaque(x)
end
@inline speculate_equal(x::Vec, guess) = x

"""
A new value equal to `x`, for a call on a rare branch. A `Vec` is passed by reference, so `x` itself
would be stored to the stack on every branch.
"""
@inline copy_argument(x::Vec{W,T}) where {W,T} = bitcast(T, x)
@inline copy_argument(x::Scalar) = x

const PASS_THROUGH = "%r = call i64 asm sideeffect \"\", \"=r,0\"(i64 %0)\nret i64 %r"
@inline opaque(x::Int) = Base.llvmcall(PASS_THROUGH, Int, Tuple{Int}, x)

@inline prefetch(address::Ptr) = ccall(
    "llvm.prefetch", llvmcall, Cvoid, (Ref{Int8}, Int32, Int32, Int32), Ptr{Int8}(address), 0, 3, 1)
