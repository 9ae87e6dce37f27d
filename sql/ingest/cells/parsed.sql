-- Turns text into ids, numbers and times. A row that cannot be used is kept, with its fault.
-- Input:  cells; $strict (the roles whose values must be readable), $kept (the columns to store);
--         $max_id, $max_number; $decimal_mark, $unrated;
--         $time_formats, $numeric_times, $is_bare (no cell is padded or has an odd sign);
--         $time_unit (microseconds; null goes by size), $time_origin, $time_digits (to round
--         microseconds to), $reads_zones
-- Output: cf.parsed (file_no, fault, and those of $kept), in the order of the input
create or replace table cf.parsed as
with tidied as (
    select
        *,
        case when not $is_bare then tidy(user_text) end as user_cell,
        case when not $is_bare then tidy(item_text) end as item_cell,
        tidy(title_text) as title,
        tidy(event_text) as event
    from cells
),

numbered as (
    select
        *,
        case when $is_bare then nullif(user_text, '') else as_id(user_cell) end as user_id,
        case when $is_bare then nullif(item_text, '') else as_id(item_cell) end as item_id,
        case
            when basket_text between '0' and ':' then tidy(basket_text)
            when not is_missing(basket_text) then as_id(tidy(basket_text))
        end as basket_id,
        as_number(rating_text, $decimal_mark = ',') as rating_number,
        as_amount(quantity_text, $decimal_mark) as amount,
        finite(try_cast(rank_text as double)) as rank,
        finite(as_number(score_text, $decimal_mark = ',')) as score,
        case
            when $time_unit is not null then as_number(time_text, true)
            when $numeric_times then try_cast(time_text as double)
        end as ticks,
        case when ticks is null then $numeric_times and is_plain_iso(time_text) end as is_iso,
        case when not is_iso then tidy(time_text) end as stamp,
        $time_origin + ticks * coalesce($time_unit, unit_by_size(ticks)) as micros
    from tidied
),

timed as (
    select
        *,
        case
            -- Up to about the year 2300: a larger number is no time.
            when abs(micros) < 1e16 then make_timestamp(cast(round(micros, $time_digits) as bigint))
            when is_iso then try_cast(time_text as timestamp)
            when $reads_zones and abbreviates_zone(time_text) then null
            when time_text <> '' and ticks is null
                then make_timestamp(epoch_us(coalesce(
                    case when $reads_zones then from_offset(stamp, $time_formats) end,
                    cast(try_strptime(stamp, $time_formats) as timestamptz),
                    from_iso(stamp),
                    cast(try_strptime(in_english(stamp), $time_formats) as timestamptz)
                )))
        end as moment
    from numbered
),

typed as (
    select
        *,
        nullif(finite(rating_number), $unrated) as rating,
        finite(amount) as quantity,
        -- Else a year of two digits would be read as the first century.
        case when moment >= timestamp '1000-01-01' then moment end as rated_at
    from timed
),

judged as (
    select
        *,
        cast(case
            when problem then 'shape'
            when user_id is null and item_id is null and is_blank(record) then 'empty'
            when list_contains($strict, 'item') and item_id is null then 'no item'
            when list_contains($strict, 'user') and user_id is null then 'no user'
            when list_contains($kept, 'record') and title is null and item_id ilike 'total'
                then 'total'
            when strlen(user_id) > $max_id and length(user_id) > $max_id then 'long id'
            when strlen(item_id) > $max_id and length(item_id) > $max_id then 'long id'
            when not $is_bare and (contains(user_id, chr(10)) or contains(item_id, chr(10)))
                then 'line break'
            when not $is_bare and (is_rounded(user_id) or is_rounded(item_id)) then 'rounded id'
            when abs(rating) > $max_number and list_contains($strict, 'rating') then 'huge rating'
            when abs(quantity) > $max_number then 'huge quantity'
            when is_unread('rating', finite(rating_number), rating_text, $strict) then 'rating'
            when is_unread('time', rated_at, time_text, $strict)
                then case when abbreviates_zone(time_text) then 'zoned time' else 'time' end
            when is_unread('quantity', quantity, quantity_text, $strict) then 'quantity'
            when is_unread('rank', rank, rank_text, $strict) then 'rank'
            when is_unread('score', score, score_text, $strict) then 'score'
        end as enum(
            'empty', 'total', 'no user', 'no item', 'shape', 'long id', 'line break',
            'rounded id', 'rating', 'time', 'zoned time', 'quantity', 'rank', 'score',
            'huge rating', 'huge quantity'
        )) as fault
    from typed
)

select
    file_no,
    fault,
    columns(lambda name: list_contains($kept, name))
from judged;
