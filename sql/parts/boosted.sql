-- Multiplies each score by its item's factor, of trend or of novelty.
-- Input:  scores, factors
-- Output: scores (user_no, item_no, score)
select scores.user_no, scores.item_no, scores.score * factors.factor as score
from scores
inner join factors on late(scores.item_no) = factors.item_no;
