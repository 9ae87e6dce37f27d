-- All recorded events, for recorded.sql to compare with a whole history.
-- Input:  cfsql_recorded
-- Output: held (its columns, position)
create or replace temp view held as
select *, rowid - (1::bigint << 40) as position from store.cfsql_recorded;
