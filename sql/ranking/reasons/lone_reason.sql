-- The lists of a model with one voting, in which the user's own items vote, with their reasons.
-- Input:  lists, voters (from best_voters.sql); the voting's $reason_no
-- Output: lists, with reason_no and because_no
select lists.*, $reason_no as reason_no, voters.because_no
from lists
left join voters on lists.user_no = voters.user_no and lists.rank = voters.rank;
