-- Where several parts say what is similar, an item's neighbours are what it votes for.
-- Input:  votes
-- Output: neighbours, as in live/published.sql
select voter_item_no as item_no, rank, votes.item_no as neighbour_item_no, vote as similarity
from votes;
