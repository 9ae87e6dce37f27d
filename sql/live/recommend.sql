-- The live list: a user's stored list, moved by the votes of what they have touched since.
-- It is the last step of a call, after placement.sql, wanted.sql and voters.sql in lists/.
-- `from NAME(x)` stands for lists/NAME.sql, meanings.sql or ledger.sql, with x as its first input.
-- Input:  items, reasons; $n, $is_ruled (by pins or caps), the columns of placement.sql, and the
--         parameters of those files
-- Output: item_id, score, title, reason, in order
-- Ties:   go to the stored rank, then to the smaller id. Rounding keeps a float's last bits
--         from deciding them.
-- A cross join tells SQLite to read its tables in the order given. The last step looks its values
-- up one by one, since a join could lose the order.
-- noqa: disable=ST03,LT14
with my_list as not materialized (
    select * from stored()
),

voters as materialized (
    select * from weighed()
),

ballots as not materialized (
    select * from ballots()
),

-- 1. The stored list and the votes each add up to 1, and are mixed as 1 - w to w.
mix as materialized (
    select $visit_weight / sum(weight * total) as per_vote from voters
),

sides as not materialized (
    select
        item_no,
        min(rank) as stored_rank,
        coalesce(sum(share), 0) * (1 - $visit_weight) as stored,
        coalesce(sum(vote) * (select per_vote from mix), 0) as voted,
        max(vote) as best_vote
    from (
        select item_no, rank, share, null as vote from my_list
        union all
        select item_no, null as rank, null as share, vote from ballots
    ) as terms
    group by item_no
),

-- best_vote is the item's largest vote, if that adds more than the stored list does.
scores as not materialized (
    select
        item_no,
        stored_rank,
        stored + voted
        + case when stored > 0 and voted > 0 then $agreement * sqrt(stored * voted) else 0 end
            as score,
        case
            when stored_rank is null or best_vote * (select per_vote from mix) > stored
                then best_vote
        end as best_vote
    from sides
),

-- 2. These in order, and then the best-sellers. The queue is read only as far as is needed, so most
-- calls sort out just its first 2 N. SQLite may ignore an order that has no limit.
unmoved as not materialized (
    select
        item_no,
        rank as stored_rank,
        share as score,
        cast(null as double precision) as best_vote,
        cast(null as integer) as reason_no
    from my_list
    where $voters is null
    order by rank
    limit 1000000
),

moved as not materialized (
    select *, cast(null as integer) as reason_no from scores
    order by round(score * 1e12) desc, stored_rank asc nulls last, item_no asc
),

queue as not materialized (
    select * from unmoved
    union all
    select * from (select * from moved limit 2 * $n) as likely  -- noqa: AM09
    where $voters is not null
    union all
    select * from (select * from moved limit 1000000 offset 2 * $n) as unlikely  -- noqa: AM09
    where $voters is not null
    union all
    select item_no, null as stored_rank, null as score, null as best_vote, reason_no
    from fillers()
    where item_no not in (
        select item_no from my_list
        union all
        select item_no from ballots
    )
),

-- 3. Keep the first N that the live rules allow.
chosen as (
    select *, false as is_pinned
    from (select * from allowed(queue) limit +$n) as plain  -- noqa: AM09
    where not $is_ruled
    union all
    select * from ruled(queue)
    where $is_ruled
)

-- A side that is alone keeps its own scores. The reason is the largest single term of the score.
select
    (select item_id from items where item_no = list.item_no) as item_id,
    case
        when list.score is null then 0.0
        when (select per_vote from mix) is null
            then (select score from my_list where rank = list.stored_rank)
        when not exists (select 1 from my_list) then list.score / (select per_vote from mix)
        else list.score
    end as score,
    (select title from items where item_no = list.item_no) as title,
    case when list.is_pinned then 'pinned' else coalesce((
        select
            case
                when item_no = list.item_no then 'you chose this recently'
                else 'goes with ' || coalesce(title, item_id)
            end
        from items
        where list.best_vote is not null and item_no = (
            select min(voter_item_no) from ballots
            where item_no = list.item_no and vote = list.best_vote
        )
    ), (
        select reason from reasons
        where placement_no = $placement_no and reason_no = coalesce(
            list.reason_no, (select reason_no from my_list where rank = list.stored_rank)
        )
    )) end as reason
from chosen as list;
