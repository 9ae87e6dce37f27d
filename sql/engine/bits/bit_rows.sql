-- Each source's busy vias, as the bits of a few integers.
-- Input:  links, busy (from busy_vias.sql); $columns, which puts each word in a column of its own
-- Output: bit_rows (source, word_0, word_1, and so on)
with words as (
    select cast(links.source as integer) as source, busy.word, bit_or(busy.mask) as bits
    from links
    inner join busy on links.via = busy.via
    group by all
)

select source, $columns
from words
group by source
order by source;
