-- For --worth: what a hit on each item is worth.
-- Input:  catalogue; $cell (the column)
-- Output: worths (item_id, given, worth), where worth is null unless `given` is a usable number
with parsed as (
    select
        item_id,
        cast($cell as varchar) as given,
        try_cast(cast($cell as varchar) as double) as worth
    from catalogue
    where $cell is not null
)

select
    item_id,
    given,
    case when abs(worth) < 1e15 then worth end as worth
from parsed;
