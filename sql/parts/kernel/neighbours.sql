-- Keeps the K most similar of each source.
-- Input:  similarities; $k
-- Output: neighbours (source, rank, neighbour, similarity)
-- Ties:   go to the smaller id.
select
    source,
    cast(row_number() over (
        partition by source order by significant(similarity) desc, neighbour asc
    ) as integer) as rank,
    neighbour,
    similarity
from similarities
qualify rank <= $k;
