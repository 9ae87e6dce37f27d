-- Marks each pair's latest row, and the rows that --min-rating lets in. It spares stored ones.
-- Input:  the table $log, with the columns of incoming; superseded; $min_rating
-- Output: judged (the columns of incoming, is_latest, passes)
create or replace temp view judged as
select
    *,
    user_id is not null
    and position not in (select superseded.position from superseded) as is_latest,
    $min_rating is null or position < 0 or coalesce(rating >= $min_rating, false) as passes
from query_table($log);
