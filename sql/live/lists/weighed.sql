-- The result of voters.sql as a table again, with the sum of each voter's votes.
-- Input:  vote_totals; $placement_no, and the lists $voters and $weights, or null
-- Output: voters (voter_item_no, weight, total)
select totals.voter_item_no, cast(weights.value as double precision) as weight, totals.total
from json_each($voters) as voters
cross join vote_totals as totals
cross join json_each($weights) as weights
where
    totals.placement_no = $placement_no and totals.voter_item_no = cast(voters.value as integer)
    and voters.key = weights.key;
