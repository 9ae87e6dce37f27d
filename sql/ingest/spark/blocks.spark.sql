-- What became of the rows of each block of a file.
-- Input:  parsed
-- Output: one row for each block
-- sqlfluff:dialect:sparksql
with dated as (
    select
        *,
        -- 20240131, a spreadsheet's 45322, or the Julian day 2460340
        stamp
        rlike '^((19|20)\\d\\d[01]\\d[0-3]\\d(\\d{4}|\\d{6})?|([2-6]|24\\d)\\d{4}(\\.\\d+)?)\\z'
            as is_datelike
    from parsed
)

select
    file,
    block,
    min(row) as first_row,
    max(row) as last_row,
    count(*) as size,
    count_if(fault is null) as good,
    count_if(fault in ('shape', 'broken')) as broken,
    min(culprit) filter (where fault in ('shape', 'broken')) as broken_example,
    min(culprit) filter (where fault = 'foreign') as foreign_example,
    bool_and(user_id like '_%.0') filter (where fault is null) as float_user,
    bool_and(item_id like '_%.0') filter (where fault is null) as float_item,
    bool_and(basket_id like '_%.0') filter (where fault is null) as float_basket,
    count(user_id) as with_user,
    count(item_id) as with_item,
    count(rating) as with_rating,
    count(rated_at) as with_time,
    count(basket_id) as with_basket,
    count(event) as with_event,
    count(quantity) as with_quantity,
    count(title) as with_title,
    min(stamp) filter (where is_datelike) as datelike,
    count_if(rated_at is not null and not is_datelike) as clear_times
from dated
group by file, block;
