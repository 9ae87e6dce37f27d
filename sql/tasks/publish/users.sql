-- Each user, with the time by which the target tells whether an erasure covers them.
-- Input:  users, events
-- Output: users, as in live/published.sql
with firsts as (
    select user_id, if(count(*) = count(rated_at), min(rated_at), null) as first_at
    from events
    group by user_id
)

select
    users.id as user_id,
    users.number as user_no,
    strftime(firsts.first_at, '%Y-%m-%d %H:%M:%S.%f') as first_at
from users
left join firsts on users.id = firsts.user_id
order by user_id;
