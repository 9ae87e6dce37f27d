-- What became of the rows of each file.
-- Input:  parsed (the columns of parsed.sql, and position);
--         $floats (the roles whose ids may end in .0)
-- Output: one row for each file and fault; the fault of good rows is null
select
    file_no,
    cast(fault as varchar) as fault,
    count(*) as size,
    min(position) as first_row,
    count(rating) as with_rating,
    count(rated_at) as with_time,
    count(quantity) as with_quantity,
    count(basket_id) as with_basket,
    bool_and(list_contains($floats, 'user') and suffix(user_id, '.0')) as float_user,
    bool_and(list_contains($floats, 'item') and suffix(item_id, '.0')) as float_item,
    bool_and(list_contains($floats, 'basket') and suffix(basket_id, '.0')) as float_basket
from parsed
group by file_no, parsed.fault
order by first_row;
