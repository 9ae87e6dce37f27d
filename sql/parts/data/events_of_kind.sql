-- For --towards: the events of one kind.
-- Input:  events; $kind
-- Output: events
select * from events
where lower(event) = lower($kind);
