-- How much of a candidate's score is an echo of the user's other candidates, as in damped.sql.
-- Input:  leaders, echoes (both as shares)
-- Output: feature (user_no, item_no, value)
select leaders.user_no, leaders.item_no, ln(1 + echoes.score / leaders.score) as value
from echoes
inner join leaders on echoes.user_no = leaders.user_no and echoes.item_no = leaders.item_no
where leaders.score > 0;
