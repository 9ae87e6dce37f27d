-- Those of the user's latest 200 recorded events that the publication does not have. It has an
-- event if user, item, meaning and basket agree, or the time where one of the two has no basket.
-- Input:  events, items, history; $user_id, $user_no
-- Output: unlearned (item_no, time, rating), with the columns of meanings.sql
-- noqa: disable=ST03
with latest as (
    select item_id, time, event, quantity, rating, basket_id from events
    where user_id = $user_id
    order by time desc
    limit 200
),

-- Most have come back unchanged, or have a later one of their kind, and need no meaning.
strange as (
    select items.item_no, latest.*
    from latest
    cross join items
    where latest.item_id = items.item_id and (
        select true from history
        where
            history.user_no = $user_no and history.item_no = items.item_no
            and coalesce(history.event, '') = coalesce(latest.event, '')
            and (history.basket_id = latest.basket_id) is not false
            and coalesce(history.quantity, 1) = coalesce(latest.quantity, 1)
            and (
                history.time = latest.time
                or (history.time > latest.time and history.meaning in ('look', 'choice'))
            )
        limit 1  -- noqa: AM09
    ) is null
)

select * from meanings(strange) as meant
where meaning <> 'impression' and (
    select true from history
    where
        history.user_no = $user_no and history.item_no = meant.item_no
        and history.meaning = meant.meaning
        and coalesce(history.basket_id = meant.basket_id, history.time = meant.time)
        and (meant.rating is null or history.rating = meant.rating)
    limit 1  -- noqa: AM09
) is null;
