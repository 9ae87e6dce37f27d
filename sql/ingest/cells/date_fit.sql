-- Whether some formats read every value of a column as a date.
-- Input:  ; the column $name of the table $cells; $formats
-- Output: one row, with the column's type if they do
with cells as (
    select distinct columns(lambda name: name = $name) as cell from query_table($cells)
),

parsed as (
    select cast(try_strptime(cell, $formats) as timestamp) as moment
    from cells
    where not is_missing(cell)
)

select
    case
        when bool_and(moment is not null and moment >= timestamp '1000-01-01')
            then if(bool_or(moment <> date_trunc('day', moment)), 'TIMESTAMP', 'DATE')
    end as type
from parsed;
