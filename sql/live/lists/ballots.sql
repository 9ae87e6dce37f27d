-- Each voter's votes, by its weight.
-- Input:  voters (from weighed.sql), votes; $placement_no
-- Output: ballots (voter_item_no, item_no, vote)
select voters.voter_item_no, votes.item_no, voters.weight * votes.vote as vote
from voters
cross join votes
where votes.placement_no = $placement_no and voters.voter_item_no = votes.voter_item_no;
