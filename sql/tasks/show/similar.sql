-- Each source's neighbours with their ids and titles.
-- Input:  supports, sources (number, id), labels
-- Output: similar, by source, then rank. The column $source_id names the source.
select
    sources.id as $source_id,
    supports.rank,
    labels.id as neighbour_id,
    supports.score as similarity,
    supports.in_common,
    labels.title,
    supports.confidence,
    supports.lift
from labels
inner join supports on labels.number = supports.item_no
inner join sources on supports.user_no = sources.number
order by supports.user_no, supports.rank;
