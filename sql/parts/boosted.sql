-- Multiplies each score by its item's factor, such as its trend, its novelty or its --boost.
-- Input:  scores, factors
-- Output: scores (user_no, item_no, score)
select scores.* replace (scores.score * factors.factor as score)
from scores
inner join factors on late(scores.item_no) = factors.item_no;
