-- For --max-per: goes down each user's ranking, and takes an item unless one of its values has
-- reached its cap. An item without a value is always taken.
-- Input:  scores, caps; $n, $several (how many items have more than one capped value)
-- Output: scores (user_no, item_no, score), of the first N taken
-- Ties:   go to the smaller id.
with hopefuls as (
    -- Of items with the very same values, only the best few can ever be taken.
    select scores.*, caps.limits
    from scores
    left join caps on scores.item_no = caps.item_no
    qualify caps.limits is null or row_number() over (
        partition by scores.user_no, caps.profile
        order by significant(scores.score) desc, scores.item_no asc
    ) <= caps.lowest_cap
),

placed as (
    -- With one value an item, that has settled it.
    select
        *,
        row_number() over (
            partition by user_no order by significant(score) desc, item_no asc
        ) as place
    from hopefuls
    qualify $several > 0 or place <= $n
),

rankings as (
    select
        user_no,
        list_sort(list({ 'places': [place], 'limits': coalesce(limits, []) })) as ranking
    from placed
    group by user_no
),

-- The first item is always taken. `taken` gathers the places and values of those taken so far.
passes as (
    select
        user_no,
        list_reduce(ranking, lambda taken, coming: case -- noqa: PRS
            when array_length(taken.places) >= $n then taken
            when
                array_length(list_filter(coming.limits, lambda mine: mine.cap <= array_length(
                    list_filter(taken.limits, lambda other: other.value_no = mine.value_no)
                ))) > 0
                then taken
            else {
                'places': list_concat(taken.places, coming.places),
                'limits': list_concat(taken.limits, coming.limits)
            }
        end) as pass
    from rankings
),

chosen as (
    select user_no, unnest(pass.places) as place
    from passes
)

select placed.user_no, placed.item_no, placed.score
from placed
semi join chosen on placed.user_no = chosen.user_no and placed.place = chosen.place;
