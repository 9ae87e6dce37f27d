-- The request's items and the user's new events vote: the latest 20 items, fading step by step.
-- A stored list that rests on something undone gives way to the votes of the user's history.
-- Input:  items, history, publication, event_weights, step_weights; the columns of placement.sql,
--         $user_id, the list $items; $is_rebuilt; and $is_settled in a second run, with the
--         list $disputed from the first
-- Output: item_no, weight. A row without a weight names a disputed item: a recorded event may have
--         taken its votes back, or a low rating may silence it.
with fresh as materialized (
    select * from (select * from unlearned() limit 200) as recorded  -- noqa: AM09
    where $has_events
),

voting_events as (
    select item_no, time, kind, meaning from fresh
    where
        units > 0 and (is_hit or not $is_bought_only)
        and (time > (select new_after from publication)) is not false
        and (time > (
            select time from history
            where user_no = $user_no and item_no = fresh.item_no and turn = 1
        )) is not false
    union all
    select * from (
        select item_no, time, lower(event) as kind, meaning from history as past
        where
            user_no = $user_no and standing > 0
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
    ) as published
    where $is_rebuilt
),

visit as (
    select items.item_no, cart.key as place, null as time, 1 as weight
    from json_each($items) as cart
    cross join items
    where cart.value = items.item_id and not $is_bought_only
    union all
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
    where not $is_settled or item_no not in (
        select cast(value as integer) from json_each($disputed)
    ) or exists (
        with ledger as materialized (
            select * from settled()
        )

        select 1 from ledger
        where
            item_no = one.item_no and standing > 0
            and (time = one.time and kind = one.kind) is not false
    )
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
)

select item_no, weight from voters
union all
select item_no, null as weight from fresh
where
    meaning in ('undo', 'refusal') or rating < $liked
    or ($liked is not null and (
        select min(rating) from history
        where user_no = $user_no and item_no = fresh.item_no
    ) < $liked);
