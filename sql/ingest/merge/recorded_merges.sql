-- Adds the visitors whom a target has merged into users.
-- Input:  arrived_merges; $rows (JSON: a list for each merge, with that table's columns)
-- Output: arrived_merges
insert into arrived_merges
select
    cells[1] as visitor_id,
    timezone('UTC', cast(cells[2] as timestamptz)) as merged_at,
    cells[3] as user_id
from unnest(from_json($rows, '[["varchar"]]')) as listed (cells);
