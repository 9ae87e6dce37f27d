-- For --learn-from: the events that meet a condition on the event, its person and its item.
-- Input:  events, people, catalogue, clock (of all events); $condition, which cfsql has parsed
-- Output: events
with ages as (
    select
        events.*,
        (epoch_us(clock.present) - epoch_us(events.rated_at)) / 86400e6 as days_ago
    from events
    cross join clock
)

select events.* exclude (days_ago)
from ages as events
left join people using (user_id)
left join catalogue using (item_id)
where $condition;
