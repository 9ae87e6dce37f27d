-- Each item's audience, with ids.
-- Input:  best (from neighbours.sql, with items as the sources and users as their neighbours),
--         items, users
-- Output: audiences (item_id, rank, user_id, score)
-- Order:  by item, then rank
select items.id as item_id, best.rank, users.id as user_id, best.similarity as score
from users
inner join best on users.number = best.neighbour
inner join items on best.source = items.number
order by best.source, best.rank;
