-- Holds out pairs by their draw, from 0 to 1, which depends on nothing but the pair and the seed.
-- Input:  events; $seed; $folds and $fold or, with one fold, $fraction
-- Output: events, with the column is_test. All events of a pair are on one side.
with drawn as (
    select
        *,
        -- Exact: a 32-bit number over a power of two.
        draw(concat(cast($seed as varchar), ':', user_id, ':', item_id)) / 4294967296 as chance
    from events
)

select
    * exclude (chance),
    user_id is not null
    and case when $folds = 1 then chance < $fraction else floor(chance * $folds) = $fold end
        as is_test
from drawn;
