-- The live list: a user's stored list, moved by the votes of what they have touched since.
-- It is the last query of a call. cfsql/serving/lists_steps.py names those before it.
-- `from NAME(x)` stands for lists/NAME.sql, meanings.sql or ledger.sql, with x as its first input.
-- Input:  items, reasons, candidates, best_sellers; $n, the columns of the earlier queries, and the
--         parameters of the files that it includes
-- Output: item_id, score, title, reason, in order
-- Ties:   go to the stored rank, then to the smaller id. Scores tie if they agree to ten places.
-- A cross join tells SQLite to read its tables in the order given, and a limit keeps it from
-- ignoring an order. The last step looks its values up one by one, since a join could lose that.
-- noqa: disable=ST03,LT14
with my_list as not materialized (
    select * from stored()
),

-- 1. Mix the stored list and the votes. An item that both favour may get a bonus.
scores as not materialized (
    select
        item_no,
        stored_rank,
        mix,
        mix + case when not $has_bonus or stored_rank is null then 0 else coalesce((
            select $agreement * sqrt(stored * (sums.mix - stored)) from my_list
            where rank = sums.stored_rank and sums.mix > stored + 1e-14
        ), 0) end as score
    from sums() as sums
),

-- 2. Put them in order. Most calls need only the leaders, and most items are too weak to be one.
leaders as materialized (
    select item_no, stored_rank, score from scores
    where
        $has_votes and (mix > $bar - 1e-9 or ($has_bonus and stored_rank is not null))
        and round(score * 1e10) >= round($bar * 1e10)
    order by round(score * 1e10) desc, stored_rank asc nulls last, item_no asc
    limit 2 * $n
),

followers as not materialized (
    select item_no, stored_rank, score from scores
    order by round(score * 1e10) desc, stored_rank asc nulls last, item_no asc
    limit 1000000 offset (select count(*) from leaders)
),

unmoved as not materialized (
    select item_no, rank as stored_rank, score from my_list
    order by rank
    limit 1000000
),

-- 3. The best-sellers follow. This queue is read only as far as is needed.
unfiltered as not materialized (
    select item_no from best_sellers
    where placement_no = $placement_no
    order by rank
    limit 10000000
),

filtered as not materialized (
    select * from filtered()
),

fillers as not materialized (
    select * from unfiltered
    where not $is_filtered
    union all
    select * from filtered
    where $is_filtered
),

queue as not materialized (
    select * from unmoved
    where not $has_votes
    union all
    select * from leaders
    where $has_votes
    union all
    select * from followers
    where $has_votes
    union all
    select item_no, null as stored_rank, null as score from fillers
    where not $is_bought_only and item_no not in (
        select item_no from my_list
        union all
        select item_no from ballots()
    )
),

-- 4. Keep the first N that the live rules allow.
ruled as (
    select * from ruled(queue)
),

chosen as (
    select *, false as is_pinned
    from (select * from allowed(queue) limit +$n) as plain  -- noqa: AM09
    where not $is_ruled
    union all
    select * from ruled
    where $is_ruled
)

-- A side that is alone keeps its own scores. The reason is the largest single term of the score.
select
    (select item_id from items where item_no = list.item_no) as item_id,
    case
        when list.score is null then 0.0
        when not $has_votes or exists (select 1 from my_list) then list.score
        else list.score / $per_vote
    end as score,
    (select title from items where item_no = list.item_no) as title,
    case when list.is_pinned then 'pinned' when list.score is null then (
        select reason from reasons
        where placement_no = $placement_no and reason_no = (
            select reason_no from best_sellers
            where placement_no = $placement_no and item_no = list.item_no
        )
    ) else coalesce((
        select reason from my_list
        cross join reasons
        where
            my_list.rank = list.stored_rank
            and reasons.placement_no = $placement_no and my_list.reason_no = reasons.reason_no
            and not ($has_votes and list.score > 2 * my_list.stored and exists (
                select 1 from ballots()
                where item_no = list.item_no and vote * $per_vote > my_list.stored
            ))
    ), (
        select
            case
                when item_no = list.item_no then 'you chose this recently'
                else 'goes with ' || coalesce(title, item_id)
            end
        from items
        where item_no = (
            select voter_item_no from ballots()
            where item_no = list.item_no
            order by vote desc, voter_item_no asc
            limit 1
        )
    )) end as reason
from chosen as list;
