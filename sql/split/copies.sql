-- For tuning on little data: disjoint copies of the pairs. Each copy has its own ids and so
-- gets its own random split, which makes one trial the mean of several splits.
-- Input:  pairs; $copies
-- Output: cf.train (user_id, item_id, rated_at); `pairs` now shows it
create or replace table cf.train as
select
    concat(copies.copy_no, ':', pairs.user_id) as user_id,
    concat(copies.copy_no, ':', pairs.item_id) as item_id,
    pairs.rated_at
from pairs
cross join range($copies) as copies (copy_no);

create or replace temp view pairs as
select * from cf.train;
