-- How alike the items of each list are: the mean likeness over its ordered pairs, from 0 to 1.
-- Input:  lists, marks, traits (see ranking/likeness.py)
-- Output: one row for each list of two items or more (user_no, likeness)
with shown as (
    select lists.user_no, lists.item_no, traits.via, traits.weight
    from lists
    inner join traits on lists.item_no = traits.item_no
),

shared as (
    select lists.user_no, exact_sum(marks.weight * shown.weight) as total
    from lists
    inner join marks on lists.item_no = marks.item_no
    inner join shown on lists.user_no = shown.user_no and marks.via = shown.via
    where lists.item_no <> shown.item_no
    group by lists.user_no
),

sizes as (
    select user_no, count(*) as size
    from lists
    group by user_no
)

select sizes.user_no, coalesce(shared.total, 0) / (sizes.size * (sizes.size - 1)) as likeness
from sizes
left join shared on sizes.user_no = shared.user_no
where sizes.size > 1;
