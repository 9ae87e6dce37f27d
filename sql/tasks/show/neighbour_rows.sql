-- Neighbours with ids for numbers, as `fit` stores them.
-- Input:  neighbours, numbers; the column $source_id names the source
-- Output: rows (item_id or user_id, neighbour_id, rank, similarity)
-- Order:  by source, then rank
select
    sources.id as $source_id,
    others.id as neighbour_id,
    neighbours.rank,
    neighbours.similarity
from neighbours
inner join numbers as sources on neighbours.source = sources.number
inner join numbers as others on neighbours.neighbour = others.number
order by neighbours.source, neighbours.rank;
