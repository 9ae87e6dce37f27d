-- Each voter's votes, by its weight.
-- Input:  votes; $placement_no, and the map $voters from voters.sql
-- Output: ballots (voter_item_no, item_no, vote)
with voters as materialized (
    select cast(key as integer) as voter_item_no, cast(value as double precision) as weight
    from json_each($voters)
)

select voters.voter_item_no, votes.item_no, voters.weight * votes.vote as vote
from voters
cross join votes
where votes.placement_no = $placement_no and voters.voter_item_no = votes.voter_item_no;
