-- For `next`: the votes are a mean of logarithms, and this turns it back.
-- Input:  scores
-- Output: scores (user_no, item_no, score)
select user_no, item_no, exp(score) - 1 as score
from scores;
