-- The test pairs of one segment.
-- Input:  test (placed); $by (history or popularity), $least, $most
-- Output: test (user_id, item_id)
select
    user_id,
    item_id
from test
where case when $by = 'history' then history else tier end between $least and $most;
