-- Removes the items that a user has seen, liked or not. --exclude-pairs removes others likewise.
-- Input:  scores, pairs (who has seen what)
-- Output: scores (user_no, item_no, score)
select scores.*
from scores
anti join pairs on scores.user_no = pairs.user_no and scores.item_no = pairs.item_no;
