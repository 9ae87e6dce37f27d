-- The live list, whole: a user's stored list, moved by the votes of what they have touched since.
-- SQLite runs this text, and in PostgreSQL it is the body of cfsql.recommend().
-- Input:  publication, users, items, attributes, candidates, reasons, history, votes,
--         event_weights, step_weights, best_sellers, events, availability; $user_id, $n, the lists
--         $items, $exclude and $filter (of texts like category=Tea), $filter_names (how many
--         columns those name), and $personal (false leaves the best-sellers alone)
-- Output: rank, item_id, score, title, reason
-- Ties:   go to the stored rank, then to the smaller id. Rounding keeps a float's last bits
--         from deciding them.
-- A cross join tells SQLite to read its tables in the order given.
with me as not materialized (
    select user_no from users
    where user_id = $user_id
),

my_history as not materialized (
    select * from history
    where user_no = (select user_no from me)
),

my_list as not materialized (
    select * from candidates
    where user_no = (select user_no from me) and $personal
),

-- 1. The visit: the request's items, and the user's recorded events. An event weighs nothing once
-- a publication has learned from it. Nor does a return, or a low rating.
visit as materialized (
    select items.item_no, cart.key as place, null as time, 1 as weight
    from json_each($items) as cart
    cross join items
    where cart.value = items.item_id
    union all
    select
        items.item_no,
        -1 as place,
        latest.time,
        case
            when latest.time <= my_history.latest_at then 0
            when latest.quantity < 0 or latest.rating < (select liked from publication) then 0
            else coalesce(event_weights.weight, 1)
        end as weight
    from (
        select * from events
        where user_id = $user_id
        order by time desc
        limit 200
    ) as latest
    inner join items on latest.item_id = items.item_id
    left join my_history on items.item_no = my_history.item_no
    left join event_weights on latest.event = event_weights.event
),

-- 2. The 20 latest new items vote for their neighbours, with weights that fade step by step.
steps as (
    select item_no, weight, dense_rank() over (order by place desc, time desc) as step
    from visit
    where weight > 0 and $personal
),

voters as materialized (
    select steps.item_no as voter_no, max(steps.weight * step_weights.weight) as weight
    from steps
    inner join step_weights on steps.step = step_weights.step
    group by steps.item_no
    order by min(steps.step), steps.item_no
    limit 20
),

ballots as not materialized (
    select voters.voter_no, votes.item_no, voters.weight * votes.vote as vote
    from voters
    cross join votes
    where voters.voter_no = votes.voter_no
),

-- 3. The stored list and the votes each add up to 1, and are mixed as 1 - w to w.
mix as materialized (
    select
        1 - visit_weight as per_share,
        visit_weight / (select sum(abs(vote)) from ballots) as per_vote
    from publication
),

scores as not materialized (
    select item_no, min(rank) as stored_rank, sum(score) as score
    from (
        select item_no, rank, share * (select per_share from mix) as score from my_list
        union all
        select item_no, null as rank, vote * (select per_vote from mix) as score from ballots
    ) as both_sides
    group by item_no
),

-- 4. All of these in order, and then the best-sellers. This queue is read only as far as is needed,
-- so most requests sort out just its first 2 N. SQLite may ignore an order that has no limit.
ranked as not materialized (
    select item_no, stored_rank, score, 0 as filler_rank
    from scores
    order by round(score * 1e12) desc, stored_rank asc nulls last, item_no asc
),

fillers as not materialized (
    select item_no, 0 as stored_rank, 0.0 as score, rank as filler_rank
    from best_sellers
    where item_no not in (select item_no from scores)
    order by rank
),

queue as (
    select * from (select * from ranked limit 2 * $n) as likely  -- noqa: AM09
    union all
    select * from (select * from ranked limit 1000000 offset 2 * $n) as unlikely  -- noqa: AM09
    union all
    select * from (select * from fillers limit 1000000) as last_resort  -- noqa: AM09
),

-- 5. Keep the first N that the live rules allow.
chosen as (
    select * from queue
    where (
        select
            (publication.include_seen or items.item_no not in (select item_no from visit))
            and not exists (
                select 1 from my_history
                where item_no = items.item_no and is_barred
            )
            and not exists (
                select 1 from availability
                where item_id = items.item_id and not available
            )
            and items.item_id not in (select value from json_each($exclude))
            and ($filter_names = 0 or $filter_names = (
                select count(distinct name) from attributes
                where
                    item_no = items.item_no
                    and name || '=' || value in (select value from json_each($filter))
            ))
        from items
        cross join publication
        where items.item_no = queue.item_no
    )
    limit $n  -- noqa: AM09
)

-- A side that is alone keeps its own scores. The reason is the largest single term of the score.
select
    list.rank,
    items.item_id,
    case
        when mix.per_vote is null then coalesce(stored.score, 0.0)
        when not exists (select 1 from my_list) then list.score / mix.per_vote
        else list.score
    end as score,
    items.title,
    coalesce((
        select
            case
                when voter.item_no = list.item_no then 'you chose this recently'
                else 'goes with ' || coalesce(voter.title, voter.item_id)
            end
        from ballots
        cross join items as voter
        where
            ballots.item_no = list.item_no and ballots.voter_no = voter.item_no
            and (stored.share is null or vote * mix.per_vote > stored.share * mix.per_share)
        order by vote desc, voter.item_no asc
        limit 1
    ), reasons.reason) as reason
from (select *, row_number() over () as rank from chosen) as list
cross join mix
inner join items on list.item_no = items.item_no
left join my_list as stored on list.stored_rank = stored.rank
left join best_sellers on list.filler_rank = best_sellers.rank
left join reasons on coalesce(stored.reason_no, best_sellers.reason_no) = reasons.reason_no
order by list.rank;
