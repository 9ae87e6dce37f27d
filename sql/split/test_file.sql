-- Takes the test pairs from a file, less those that the model learns from.
-- Input:  cf.incoming, pairs
-- Output: cf.test (user_id, item_id); returns how many of the file's pairs were dropped
create or replace table cf.test as
select
    incoming.user_id,
    incoming.item_id
from cf.incoming as incoming
anti join pairs on incoming.user_id = pairs.user_id and incoming.item_id = pairs.item_id;

select (select count(*) from cf.incoming) - (select count(*) from cf.test) as dropped;
