-- Each source's neighbours with their ids and titles.
-- Input:  supports, sources (number, id), labels; the $pinned ids
-- Output: similar, in which the column $source_id names the source
-- Order:  by source, then rank
select
    sources.id as $source_id,
    supports.rank,
    labels.id as neighbour_id,
    supports.similarity,
    supports.in_common,
    labels.title,
    supports.confidence,
    supports.lift,
    list_contains(cast($pinned as varchar[]), labels.id) as pinned
from labels
inner join supports on labels.number = supports.neighbour
inner join sources on supports.source = sources.number
order by supports.source, supports.rank;
