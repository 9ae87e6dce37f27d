-- The pairs that a model learns from: all the ratings, until train.sql narrows them.
-- Input:  ratings
-- Output: pairs (user_id, item_id, rated_at). A pair repeats only if it was added by hand.
create or replace temp view pairs as
select
    cast(user_id as varchar) as user_id,
    cast(item_id as varchar) as item_id,
    rated_at
from ratings
where user_id is not null and item_id is not null;
