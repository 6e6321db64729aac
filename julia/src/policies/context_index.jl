# A hash index over the rows of a context array, extended lazily as rows are added.

context_index(known::Int) = (
    buckets = filled(-1, 1 << (64 - leading_zeros(2known + 1))),
    indexed = filled(0, 1),
    sizes = filled(0, known),
)

@inline function hash_entries(x)
    digest, size = UInt64(0), 0
    for n in 0:entry_count(x)-1
        i, value = get_entry(x, n)
        value == 0 && continue
        term = (bitcast(UInt64, value) + (i + 1) % UInt64 * 0x9e3779b97f4a7c15)
        digest += xor(term, term >>> 29) * 0xbf58476d1ce4e5b9
        size += 1
    end
    return xor(digest, digest >>> 32) % Int, size
end

"The index of `context` in the first `count` rows of `known`, or `count` if it is absent."
@noinline function find_context((; buckets, indexed, sizes), known, count::Int, context)
    mask = length(buckets) - 1
    for index in indexed[0]:count-1
        bucket, sizes[index] = hash_entries(row(known, index))
        while buckets[bucket&mask] >= 0
            bucket += 1
        end
        buckets[bucket&mask] = index
    end
    indexed[0] = count
    bucket, size = hash_entries(context)
    while (found = buckets[bucket&mask]) >= 0
        sizes[found] == size && matches_context(row(known, found), context) && return found
        bucket += 1
    end
    return count
end

@inline matches_context(known, x) = ordered_sum((i, value) -> Float64(known[i] != value), x) == 0
