-- The events that vote. An item's lines in one order are one occasion, and so are its sales at one
-- time where there is no order.
-- Input:  ledger
-- Output: occasions (user_id, item_id, rating, rated_at, basket_id, position, kind, meaning, act,
--         is_hit, standing)
with marked as (
    select *, meaning = 'sale' and (basket_id is not null or rated_at is not null) as is_line
    from ledger
    where standing > 0
)

select
    user_id,
    item_id,
    max(rating) as rating,
    max(rated_at) as rated_at,
    basket_id,
    max(position) as position,
    min(kind) as kind,
    meaning,
    act,
    is_hit,
    exact_sum(standing) as standing
from marked
where is_line
group by
    user_id, item_id, basket_id, case when basket_id is null then marked.rated_at end,
    meaning, act, is_hit
union all
select user_id, item_id, rating, rated_at, basket_id, position, kind, meaning, act, is_hit, standing
from marked
where not is_line;
