-- The sum of the sizes of each voter's votes, which spares a live list one pass over them.
-- Input:  votes
-- Output: vote_totals, as in live/published.sql
select voter_item_no, sum(abs(vote)) as total
from votes
group by voter_item_no;
