-- The people among some ids whom an erasure covers. Their events up to erased_at are to go.
-- Input:  suspects (user_id); the table $erasures, like cfsql_erasures; $has_erasures, which
--         only spares the scan of the ids
-- Output: erased (user_id, erased_at)
create or replace temp table erased as
with in_force as (
    select * from query_table($erasures)
    where lifted_at is null or lifted_at < erased_at
),

ids as (
    select distinct user_id from suspects
    where $has_erasures
),

known as (
    select distinct key from in_force
),

hashed as (
    select ids.user_id, known.key, sha256(known.key || sha256(ids.user_id)) as digest
    from ids
    cross join known
)

select hashed.user_id, max(in_force.erased_at) as erased_at
from hashed
inner join in_force on hashed.key = in_force.key and hashed.digest = in_force.digest
group by hashed.user_id;
