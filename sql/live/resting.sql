-- The items that a user was shown again and again, and has never touched.
-- Input:  shown, events, users, items, history; $user_id, $since, $times
-- Output: resting (item_id)
with latest_lists as (
    select items from shown
    where user_id = $user_id and shown_at > $since
    order by shown_at desc
    limit 200
),

touched as (
    select item_id from events
    where user_id = $user_id
    union all
    select items.item_id
    from users
    inner join history on users.user_no = history.user_no
    inner join items on history.item_no = items.item_no
    where users.user_id = $user_id
)

select listed.value as item_id
from latest_lists
cross join json_each(latest_lists.items) as listed
where listed.value not in (select item_id from touched)
group by listed.value
having count(*) >= $times;
