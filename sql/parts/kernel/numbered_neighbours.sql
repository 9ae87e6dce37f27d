-- Stored rows of item_neighbours or user_neighbours, in place of computing them.
-- Input:  stored, sources (those that are wanted), numbers; the column $source_id of stored
-- Output: neighbours (source, rank, neighbour, similarity)
select sources.number as source, stored.rank, numbers.number as neighbour, stored.similarity
from stored
inner join sources on stored.$source_id = sources.id
inner join numbers on stored.neighbour_id = numbers.id;
