-- Takes the test pairs from a file, less those that the model learns from.
-- Input:  cf.incoming, pairs
-- Output: cf.test (user_id, item_id); returns how many of the file's pairs were dropped
create or replace table cf.test as
with learnt as (
    select pairs.*
    from pairs
    semi join cf.incoming as incoming
        on pairs.user_id = incoming.user_id and pairs.item_id = incoming.item_id
)

select
    incoming.user_id,
    incoming.item_id
from cf.incoming as incoming
anti join learnt on incoming.user_id = learnt.user_id and incoming.item_id = learnt.item_id;

select (select count(*) from cf.incoming) - (select count(*) from cf.test) as dropped;
