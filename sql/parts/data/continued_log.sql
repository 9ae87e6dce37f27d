-- A known user's log, followed by the items that they have just looked at.
-- Input:  earlier, newer (both from event_values.sql); $steps, how many the newer ones take
-- Output: log
select * replace (steps_back + $steps as steps_back) from earlier
union all
select * from newer;
