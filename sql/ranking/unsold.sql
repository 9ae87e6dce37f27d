-- The items that --sold-within leaves out.
-- Input:  idle (from idle_days.sql); $days
-- Output: unsold (number)
select number from idle
where days is null or days > $days;
