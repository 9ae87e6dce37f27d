-- For --append: the whole history of each incoming pair.
-- Input:  retained, incoming
-- Output: appended (the columns of incoming)
create or replace temp view appended as
select * from retained
union all
select * from incoming;
