-- For --normalize: divides each source's similarities by their largest.
-- Input:  neighbours (or all similarities)
-- Output: the same
select
    * replace (
        coalesce(similarity / nullif(max(similarity) over (partition by source), 0), 0)
            as similarity
    )
from neighbours;
