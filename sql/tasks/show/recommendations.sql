-- The lists with their ids and titles.
-- Input:  lists, served, labels
-- Output: recommendations (user_id, rank, item_id, score, title, and any further column of lists)
-- Order:  by user, then rank
select
    nullif(served.id, '') as user_id,
    lists.rank,
    labels.id as item_id,
    lists.score,
    labels.title,
    lists.* exclude (rank, score)
from labels
inner join lists on labels.number = lists.item_no
inner join served on lists.user_no = served.number
order by lists.user_no, lists.rank;
