-- Takes the test pairs away. Every model reads `pairs` alone, so none can see them.
-- Input:  pairs, cf.test
-- Output: cf.train (user_id, item_id, rated_at); `pairs` now shows it
create or replace table cf.train as
select pairs.*
from pairs
anti join cf.test as test on pairs.user_id = test.user_id and pairs.item_id = test.item_id;

create or replace temp view pairs as
select * from cf.train;
