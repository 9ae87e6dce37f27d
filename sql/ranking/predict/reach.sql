-- The largest residual, whatever its sign.
-- Input:  history (less both biases)
-- Output: one row (reach)
select max(abs(weight)) as reach
from history;
