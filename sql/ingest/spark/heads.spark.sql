-- The first lines of each file, from which the driver finds its layout.
-- Input:  lines (file, block, row, value); $most
-- Output: those lines, in order
-- sqlfluff:dialect:sparksql
with numbered as (
    select
        *,
        row_number() over (partition by file order by row) as line
    from lines
    where block = 0
)

select
    file,
    value
from numbered
where line <= $most
order by file, line;
