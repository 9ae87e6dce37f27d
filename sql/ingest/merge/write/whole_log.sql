-- A whole history, with the recorded events that it lacks.
-- Input:  admitted_rows, next_recorded
-- Output: whole_log (the columns of incoming)
create or replace temp view whole_log as
select * from admitted_rows
union all
select * exclude (event_id, was_counted, is_counted) from next_recorded
where is_counted;
