-- A few of the tested users, by a draw that depends on nothing but their ids.
-- Input:  test; $size
-- Output: (user_id)
select user_id
from test
group by user_id
qualify row_number() over (order by md5(user_id), user_id) <= $size;
