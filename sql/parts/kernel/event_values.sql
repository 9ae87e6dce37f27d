-- What each event that votes is worth, and how far back it lies. A step is one distinct time of one
-- user. An event is worth nothing if its pair's latest rating is below $liked. A weight for its
-- kind comes before one for its meaning. `one` and `count` differ only in history.sql.
-- Input:  occasions, users, items; $weight, $liked, and the lists $kinds and $kind_weights
-- Output: log (user_no, item_no, rated_at, steps_back, value, is_hit), of the events that are worth
--         something. The latest step is 0 steps back, and an event without a time is the earliest.
with places as (
    select unnest(generate_series(0, array_length(cast($kinds as varchar[])))) as place
),

weights as (
    select
        lower(list_extract(cast($kinds as varchar[]), place)) as name,
        list_extract(cast($kind_weights as double[]), place) as weight
    from places
    where place > 0
),

-- An unknown item has no number, but still takes up its step.
numbered as (
    select
        users.number as user_no,
        items.number as item_no,
        occasions.rating,
        occasions.rated_at,
        occasions.standing,
        occasions.is_hit,
        occasions.position,
        coalesce(by_kind.weight, by_meaning.weight, 1) as kind_weight
    from occasions
    inner join users on occasions.user_id = users.id
    left join items on occasions.item_id = items.id
    left join weights as by_kind on occasions.kind = by_kind.name
    left join weights as by_meaning on occasions.meaning = by_meaning.name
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
        end) as latest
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
            when $weight = 'rating' then coalesce(verdicts.latest.rating, 1)
            when $weight = 'quantity' then stepped.standing
            else 1
        end as value,
        stepped.is_hit
    from stepped
    inner join verdicts on stepped.user_no = verdicts.user_no and stepped.item_no = verdicts.item_no
)

select * from valued
where value > 0
order by user_no;
