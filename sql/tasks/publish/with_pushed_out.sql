-- Lists under caps or variety, and from rank 1,001 on the items that these rules pushed out.
-- Input:  ruled, plain (lists of at most 1,000, from the same scores)
-- Output: lists (user_no, rank, item_no, score, plain_rank)
select
    coalesce(ruled.user_no, plain.user_no) as user_no,
    coalesce(ruled.rank, 1000 + plain.rank) as rank,
    coalesce(ruled.item_no, plain.item_no) as item_no,
    coalesce(ruled.score, plain.score) as score,
    plain.rank as plain_rank
from ruled
full join plain on ruled.user_no = plain.user_no and ruled.item_no = plain.item_no;
