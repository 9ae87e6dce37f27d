-- Splits the validation users in two, so that each half can judge what was learned from the other.
-- A user's copies (evaluate/copies.sql) and the steps of one visit stay together.
-- Input:  served; $seed
-- Output: halves (user_no, half), where half is 0 or 1
select
    number as user_no,
    draw(concat($seed, ' half ', person_of(id))) % 2 as half
from served;
