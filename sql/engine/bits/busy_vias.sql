-- Gives each of the busiest vias one bit of a 64-bit word. A word is worth having if its vias make
-- more meetings than it costs to compare that word for every pair of sources.
-- Input:  vias; $word_cost (in meetings)
-- Output: busy (via, size, word, mask), for at most 64 words
with ranked as (
    select via, size, row_number() over (order by size desc, via asc) - 1 as place
    from vias
    qualify place < 64 * 64
)

select
    via,
    size,
    place // 64 as word,
    -- The last bit is the sign. With unsigned words, bit_count would work in 128 bits.
    case when place % 64 < 63 then 1 << (place % 64) else -9223372036854775808 end as mask
from ranked
qualify sum(size * size) over (partition by word) > $word_cost;
