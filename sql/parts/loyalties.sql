-- For --loyalty: how often an item is had again, to the power $loyalty. That is the share of its
-- steps which repeat an earlier one of the same user, drawn towards the whole shop's by five steps.
-- Input:  log, items; $loyalty
-- Output: factors (item_no, factor)
with counted as (
    select item_no, count(distinct user_no) as users, count(*) as steps
    from (select distinct user_no, item_no, steps_back from log) as visits
    group by item_no
),

overall as (
    select greatest(1 - sum(users) / sum(steps), 0.001) as rate from counted
)

select
    items.number as item_no,
    power(
        (coalesce(counted.steps - counted.users, 0) + 5 * overall.rate)
        / (coalesce(counted.steps, 0) + 5),
        $loyalty
    ) as factor
from items
left join counted on items.number = counted.item_no
cross join overall
order by item_no;
