-- For --max-per: the capped values of each item, as numbers.
-- Input:  attributes
-- Output: caps (item_no, limits, lowest_cap, profile), where limits lists (value_no, cap), and
--         items with the same values have the same profile
with numbered as (
    select item_no, cap, dense_rank() over (order by attribute) as value_no
    from attributes
),

gathered as (
    select
        item_no,
        list_sort(list({ 'value_no': value_no, 'cap': cap })) as limits,
        min(cap) as lowest_cap
    from numbered
    group by item_no
)

select *, dense_rank() over (order by limits) as profile
from gathered;
