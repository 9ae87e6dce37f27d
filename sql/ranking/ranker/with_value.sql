-- Gives the candidates one more column, which is 0 where nothing is known.
-- Input:  candidates, known (with a column value); $keys (user_no, item_no or both), $name
-- Output: candidates
select candidates.*, cast(coalesce(known.value, 0) as double) as $name
from candidates
left join known using ($keys); -- noqa: ST07
