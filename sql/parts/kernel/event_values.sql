-- What each event is worth, and how far back it lies. A step is one distinct time of one user.
-- An event is worth nothing if its pair's latest rating is below $liked, if it is a return, or if
-- all was returned. Under the weight `quantity`, smaller returns are taken off the pair's purchases
-- in proportion. `one` and `count` both give 1 here, and differ only in history.sql.
-- Input:  events, users, items; $weight, $liked, and the lists $kinds and $kind_weights
-- Output: log (user_no, item_no, rated_at, steps_back, value), of the events that are worth
--         something. The latest step is 0 steps back, and an event without a time is the earliest.
with places as (
    select unnest(generate_series(0, array_length(cast($kinds as varchar[])))) as place
),

weighed_kinds as (
    select
        lower(list_extract(cast($kinds as varchar[]), place)) as event,
        list_extract(cast($kind_weights as double[]), place) as weight
    from places
    where place > 0
),

-- An unknown item has no number, but still takes up its step.
numbered as (
    select
        users.number as user_no,
        items.number as item_no,
        events.rating,
        events.rated_at,
        events.quantity,
        events.position,
        coalesce(weighed_kinds.weight, 1) as kind_weight
    from events
    inner join users on events.user_id = users.id
    left join items on events.item_id = items.id
    left join weighed_kinds on lower(events.event) = weighed_kinds.event
),

verdicts as (
    select
        user_no,
        item_no,
        max(case
            when rating is not null
                then {
                    'at': coalesce(epoch_us(rated_at), -9e18), 'row': position, 'rating': rating
                }
        end) as latest,
        -- An event without a quantity is one unit, unless others have one: then it may be a view.
        coalesce(
            exact_sum(case when quantity > 0 then quantity end),
            count(case when quantity is null and kind_weight > 0 then 1 end)
        ) as bought,
        coalesce(exact_sum(case when quantity < 0 then -quantity end), 0) as returned
    from numbered
    group by user_no, item_no
),

stepped as (
    select
        *,
        dense_rank() over (partition by user_no order by rated_at desc nulls last) - 1 as steps_back
    from numbered
),

valued as (
    select
        stepped.user_no,
        stepped.item_no,
        stepped.rated_at,
        stepped.steps_back,
        stepped.kind_weight * case
            when verdicts.latest.rating < $liked then 0
            when verdicts.bought <= verdicts.returned or stepped.quantity <= 0 then 0
            when $weight = 'rating' then coalesce(verdicts.latest.rating, 1)
            when $weight = 'quantity'
                then
                    coalesce(stepped.quantity, 1)
                    * (verdicts.bought - verdicts.returned) / verdicts.bought
            else 1
        end as value
    from stepped
    inner join verdicts on stepped.user_no = verdicts.user_no and stepped.item_no = verdicts.item_no
)

select * from valued
where value > 0
order by user_no;
