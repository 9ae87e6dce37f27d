-- Turns text into ids, numbers and times, in the few spellings that can be read only one way.
-- A row is 'broken' if cells/parsed.sql rejects it too, and 'foreign' if that may read it.
-- Input:  cells (file, block, row, ROLE_text, misfit, is_broken); $needs_rating,
--         $needs_time, $needs_quantity; $user_header, $item_header; $max_id, $max_number;
--         $error (the pattern of cells without a value)
-- Output: parsed (file, block, row, the columns of events, title, stamp, fault, culprit)
-- sqlfluff:dialect:sparksql
with tidied as (
    select
        file,
        block,
        row,
        misfit,
        is_broken,
        transform(
            array(user_text, item_text, title_text, event_text),
            cell -> nullif(regexp_replace(cell, '^\\h+|\\h+\\z', ''), '')
        ) as words,
        transform(
            array(basket_text, rating_text, quantity_text, time_text),
            cell -> nullif(regexp_replace(
                regexp_replace(cell, $error, ''),
                '(?i)^\\h*(na|n/a|nan|nat|null|none|\\\\n)\\h*\\z|^\\h+|\\h+\\z', ''
            ), '')
        ) as details
    from cells
),

numbered as (
    select
        *,
        details[3] as stamp,
        transform(slice(details, 2, 3), cell -> case
            when cell rlike '^-?\\d{1,19}(\\.\\d+)?([eE][-+]?\\d\\d?)?\\z' then double(cell)
            when cell rlike '^-?\\d{1,9},\\d\\d?\\z' then double(replace(cell, ',', '.'))
        end) as numbers
    from tidied
),

typed as (
    select
        *,
        if(words[0] rlike $error, null, words[0]) as user_id,
        if(words[1] rlike $error, null, words[1]) as item_id,
        numbers[0] as rating,
        numbers[1] as quantity,
        cast(case
            when contains(stamp, ',') then null
            when abs(numbers[2]) < 1e10 then timestamp_micros(bigint(rint(numbers[2] * 1e6)))
            when abs(numbers[2]) < 1e13 then timestamp_micros(bigint(rint(numbers[2] * 1e3)))
            when abs(numbers[2]) < 1e16 then timestamp_micros(bigint(rint(numbers[2])))
            when abs(numbers[2]) < 1e19 then timestamp_micros(bigint(rint(numbers[2] * 1e-3)))
            when
                stamp rlike '^[1-9]\\d{3}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d(:[0-5]\\d(\\.\\d{1,9})?'
                || '(Z|[-+]\\d\\d(:\\d\\d)?)?)?)?\\z'
                then try_cast(stamp as timestamp)
        end as timestamp_ntz) as rated_at
    from numbered
),

doubted as (
    select
        *,
        case
            when rating is null and details[1] rlike if($needs_rating, '.', '\\d') then details[1]
            when rated_at is null and stamp rlike if($needs_time, '.', '\\d') then stamp
            when quantity is null and details[2] rlike if($needs_quantity, '.', '\\d')
                then details[2]
        end as unread,
        get(filter(
            array(user_id, item_id, details[0], words[3], replace(words[2], '\n', '')),
            cell -> cell rlike '[\\x00\\n\\x{FFFD}]|^="'
        ), 0) as garbled,
        -- A spreadsheet writes a long number as 9.78019E+12, and the digits are gone.
        get(filter(
            array(user_id, item_id),
            id -> length(id) > $max_id or id rlike '^\\d([.,]\\d+)?[eE]\\+\\d\\d\\z'
        ), 0) as wrong_id,
        case
            when abs(rating) > $max_number and $needs_rating then details[1]
            when abs(quantity) > $max_number then details[2]
        end as huge
    from typed
)

select
    file,
    block,
    row,
    user_id,
    item_id,
    rating,
    rated_at,
    details[0] as basket_id,
    words[3] as event,
    quantity,
    words[2] as title,
    stamp,
    case
        when misfit is not null then if(is_broken, 'shape', 'foreign')
        when garbled is not null then 'foreign'
        when item_id is null then 'no item'
        when user_id = $user_header and item_id = $item_header then 'header'
        when unread rlike '\\d' then 'foreign'
        when user_id is null then 'no user'
        when coalesce(wrong_id, huge, unread) is not null then 'broken'
    end as fault,
    left(coalesce(misfit, garbled, unread, wrong_id, huge), 80) as culprit
from doubted;
