-- The events that no erasure covers. A target knows an erased user only by a keyed hash.
-- Input:  events; for each erasure one entry in the lists $keys, $digests and $times (microseconds)
-- Output: events
with erasures as (
    select
        unnest(cast($keys as varchar[])) as secret,
        unnest(cast($digests as varchar[])) as digest,
        unnest(cast($times as bigint[])) as erased_at
),

users as (
    select distinct user_id from events
),

secrets as (
    select distinct secret from erasures
),

hashed as (
    select users.user_id, sha256(secrets.secret || sha256(users.user_id)) as digest
    from users
    cross join secrets
),

erased as (
    select hashed.user_id, max(erasures.erased_at) as erased_at
    from hashed
    inner join erasures on hashed.digest = erasures.digest
    group by hashed.user_id
)

select events.*
from events
left join erased on events.user_id = erased.user_id
where erased.user_id is null or epoch_us(events.rated_at) > erased.erased_at;
