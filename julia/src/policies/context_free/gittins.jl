struct Gittins <: ContextFree
    bonus::FloatArray{2}
end

start(policy::Gittins, (; arms)) = (
    pulls = zeroed(arms), successes = zeroed(arms), index = filled(0.5 + policy.bonus[0, 0], arms),
)

select(::Gittins, (; index), step, rng) = argmax_offered(index, step)

function update!(policy::Gittins, state, step, arm, reward)
    n = state.pulls[arm] += 1
    successes = state.successes[arm] += reward
    last_row = length(policy.bonus) - 1
    table_row = lane_min(n, Float64(last_row))
    column = successes * table_row / n
    i, j = floor_index(table_row, last_row), floor_index(column, last_row)
    left, right = policy.bonus[i, j], policy.bonus[i, j+1]
    bonus = left + (right - left) * (column - to_float(j))
    state.index[arm] = (successes + 1 + bonus * (table_row + 2)) / (n + 2)
end
