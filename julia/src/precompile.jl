# Functions that several kernels call without inlining. Compiled here, they are compiled only once.

let Row = FloatArray{1}, Matrix = FloatArray{2}, Tensor = FloatArray{3}
    for (T, U) in ((Float64, UInt64), (RunVec, RunWords)), f in (fill_normal!, fill_random!)
        precompile(f, (PtrArray{T,1}, Stream{U}))
    end
    for T in (Float64, RunVec)
        Job, Arm = Ptr{Simulation}, similar_type(T, Int)
        precompile(compute_arm_reward, (Address, Arm, T, T))
        precompile(repeat_first_action!, (Job, Type{T}))
        precompile(retire_arm!, (Job, Type{T}, Int, Int))
        precompile(discard_feedback!, (Job, Type{T}, Arm, Float64))
        rows = ntuple(_ -> PtrArray{T,1}, 4)
        precompile(sample_gamma!, (rows..., Stream{similar_type(T, UInt64)}))
    end
    for X in (SparseVector, Row)
        precompile(ordered_vecmat!, (Row, X, Matrix))
        precompile(compute_variance, (Row, Matrix, Row, X))
        precompile(update_udu_factors!, (Row, Row, Row, Matrix, Row, X, Float64))
    end
    precompile(compute_variances!, (Row, Tensor, Matrix, SparseVector))
    precompile(compute_lane_variances, (Matrix, Row, Matrix))
    precompile(compute_bound!, (Matrix, Int, Matrix, Row, Row, Row, Row))
    precompile(tabulate_logs!, (Row, Int, Row, Bool))
    precompile(tabulate_update_counts!, (Row, FeedbackSchedule, Int))
    precompile(copy_rows!, (Matrix, Matrix))
    precompile(enqueue_row!, (Ptr{Batch}, Int, Ptr{Float64}))
end
