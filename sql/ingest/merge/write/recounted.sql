-- Notes which recorded events count beside a new whole history.
-- Input:  cfsql_recorded, next_recorded
-- Output: cfsql_recorded
update store.cfsql_recorded as stored
set is_counted = next_recorded.is_counted
from next_recorded
where
    stored.rowid = next_recorded.position + (1::bigint << 40)
    and next_recorded.is_counted <> next_recorded.was_counted;
