-- The request's items and the user's new events vote: the latest 20 items, fading step by step.
-- A stored list that rests on something undone gives way to the votes of the user's history.
-- Input:  items, history, publication, event_weights, step_weights, vote_totals, candidates;
--         $user_id, $n, the list $items, the columns of placement.sql, and in a second run those of
--         undone.sql and $disputed
-- Output: one row. `voters` maps each item to its weight. per_vote makes their votes add up to
--         the visit's weight, and is null if there are none. The stored list alone gives 2 N items
--         the score `bar` or more. An item is `disputed` if a recorded event may have taken its
--         votes back, or a low rating may silence it.
with fresh as materialized (
    select * from unlearned()
),

new_events as (
    select item_no, time, kind, meaning from fresh
    where
        units > 0 and (is_hit or not $is_bought_only)
        and (time > (select new_after from publication)) is not false
        and (time > (
            select time from history
            where user_no = $user_no and item_no = fresh.item_no and turn = 1
        )) is not false
),

published_events as (
    select item_no, time, lower(event) as kind, meaning from history as past
    where
        $is_rebuilt and user_no = $user_no and standing > 0
        and ($liked is null or item_no in (
            select cast(value as integer) from json_each($disputed)
        ) or ((
            select rating from history
            where user_no = $user_no and item_no = past.item_no and rating is not null
            order by turn
            limit 1
        ) < $liked) is not true)
    order by time desc nulls last, item_no asc
    limit 200
),

voting_events as (
    select * from new_events
    union all
    select * from published_events
    where $is_settled
),

weighed_events as (
    select
        item_no,
        -1 as place,
        time,
        coalesce((
            select weight from event_weights
            where placement_no = $placement_no and kind = one.kind
        ), (
            select weight from event_weights
            where placement_no = $placement_no and kind = one.meaning
        ), 1) as weight
    from voting_events as one
    where not (
        $is_settled and item_no in (select cast(value as integer) from json_each($disputed))
        and not exists (
            with ledger as materialized (
                select * from settled()
            )

            select 1 from ledger
            where
                item_no = one.item_no and standing > 0
                and (time = one.time and kind = one.kind) is not false
        )
    )
),

visit as (
    select items.item_no, cart.key as place, null as time, 1 as weight
    from json_each($items) as cart
    cross join items
    where cart.value = items.item_id and not $is_bought_only
    union all
    select * from weighed_events
    where $has_events
),

steps as (
    select item_no, weight, dense_rank() over (order by place desc, time desc nulls last) as step
    from visit
    where weight > 0
),

voters as (
    select steps.item_no, max(steps.weight * step_weights.weight) as weight
    from steps
    cross join step_weights
    where step_weights.placement_no = $placement_no and steps.step = step_weights.step
    group by steps.item_no
    order by min(steps.step), steps.item_no
    limit 20
),

disputed as (
    select item_no from fresh
    where
        meaning in ('undo', 'refusal') or rating < $liked
        or ($liked is not null and (
            select min(rating) from history
            where user_no = $user_no and item_no = fresh.item_no
        ) < $liked)
),

found as (
    select voters.item_no, voters.weight, totals.total
    from voters
    cross join vote_totals as totals
    where totals.placement_no = $placement_no and voters.item_no = totals.voter_item_no
    union all
    select item_no, null as weight, null as total from disputed
    where $has_events
)

select
    json_group_object(item_no, weight) filter (where weight is not null) as voters,
    count(weight) > 0 as has_votes,
    $visit_weight / sum(weight * total) as per_vote,
    coalesce((
        select share * (1 - $visit_weight) from candidates
        where
            placement_no = $placement_no and user_no = $user_no and rank = 2 * $n
            and not $is_rebuilt
    ), -1) as bar,
    json_group_array(item_no) filter (where weight is null) as disputed,
    count(*) > count(weight) as is_disputed
from found;
