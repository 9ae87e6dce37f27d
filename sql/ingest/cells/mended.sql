-- Mends the ids that only a whole column shows to be wrong: a spreadsheet's 17850.0, a
-- placeholder, and the apostrophe that cfsql's own CSV puts before a formula.
-- Input:  parsed (the columns of parsed.sql, and position); $kept; $no_user, $no_item;
--         $float_user, $float_item, $float_basket (the files where every id ends in .0); $unguard
-- Output: cf.parsed, in the same order

create or replace temp macro mended_id(id, placeholder, is_float, is_guarded) as case
    when id = placeholder then null
    when is_float and id like '_%.0' then id[:-3]
    when is_guarded and regexp_matches(id, '^''[=+@-]') then id[2:]
    else id
end;

create or replace table cf.parsed as
with mended as (
    select
        * replace (
            case
                when fault is null and item_id = $no_item then 'no item'
                when fault is null and user_id = $no_user then 'no user'
                else fault
            end as fault,
            mended_id(user_id, $no_user, list_contains($float_user, file_no), $unguard) as user_id,
            mended_id(item_id, $no_item, list_contains($float_item, file_no), $unguard) as item_id,
            mended_id(basket_id, null, list_contains($float_basket, file_no), false) as basket_id
        )
    from parsed
)

select
    file_no,
    fault,
    columns(lambda name: list_contains($kept, name))
from mended;
