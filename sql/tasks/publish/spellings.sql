-- The kinds of event, as the log spells them.
-- Input:  events
-- Output: spellings (event)
select distinct event from events
where event is not null;
