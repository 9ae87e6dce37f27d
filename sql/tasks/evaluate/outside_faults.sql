-- What is wrong with another tool's lists.
-- Input:  entries (from outside_entries.sql), lists (what is left of them), served; $n
-- Output: one row of counts and examples. `judged` counts the rows of tested users.
with of_rows as (
    select
        count(*) as judged,
        count(case when is_repeat then 1 end) as repeats,
        count(case when is_seen and not is_repeat then 1 end) as seen,
        count(case when is_unplaced then 1 end) as unplaced,
        count(case when is_unknown then 1 end) as unknown_rows,
        count(distinct case when is_unknown then item_id end) as unknown_ids,
        min(case when is_unknown then item_id end) as first_odd_item
    from entries
    where user_no is not null
),

of_strangers as (
    select
        count(distinct user_id) as strangers,
        min(user_id) as first_odd_user
    from entries
    where user_no is null
),

named as (
    select distinct user_no from entries
),

of_users as (
    select
        count(*) as users,
        count(*) - count(named.user_no) as missing,
        min(case when named.user_no is null then served.id end) as first_missing,
        count(named.user_no) - count(lists.user_no) as short
    from served
    left join named on served.number = named.user_no
    left join lists on served.number = lists.user_no and lists.rank = $n
)

select *
from of_rows
cross join of_strangers
cross join of_users;
