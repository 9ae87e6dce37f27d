-- For --pin: puts the pinned items before all others, until pins_placed.sql moves them.
-- Input:  scores, pins (offered)
-- Output: scores (user_no, item_no, score)
select scores.user_no, scores.item_no, scores.score
from scores
anti join pins on scores.user_no = pins.user_no and scores.item_no = pins.item_no
union all
select user_no, item_no, 1e200 / rank as score
from pins;
