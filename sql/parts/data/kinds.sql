-- The kinds of event that the log has.
-- Input:  events
-- Output: kinds (event), in lower case
select distinct lower(event) as event from events
where event is not null;
