-- What the test pairs of one run and fold are worth, and those of them that the lists held.
-- Input:  lists, test, served, items, worths; $run, $fold, $n
-- Output: one row of run_worths (run, fold, found, hidden)
with listed as (
    select
        served.id as user_id,
        items.id as item_id
    from lists
    inner join served on lists.user_no = served.number
    inner join items on lists.item_no = items.number
    where lists.rank <= $n
),

valued as (
    select
        cast(worths.worth as decimal(28, 9)) as worth,
        listed.user_id is not null as is_hit
    from test
    inner join worths on test.item_id = worths.item_id
    left join listed on test.user_id = listed.user_id and test.item_id = listed.item_id
)

select
    cast($run as integer) as run,
    cast($fold as integer) as fold,
    coalesce(sum(case when is_hit then worth end), 0) as found,
    coalesce(sum(worth), 0) as hidden
from valued;
