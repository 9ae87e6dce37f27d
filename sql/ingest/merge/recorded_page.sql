-- Adds a page of the events that a target has recorded. cfsql wrote them, so nothing is guessed.
-- Input:  arrived; $page (JSON: a list for each event, with the columns of arrived)
-- Output: arrived
insert into arrived
select
    cells[1] as user_id,
    cells[2] as item_id,
    cells[3] as rating,
    timezone('UTC', cast(cells[4] as timestamptz)) as rated_at,
    cells[5] as basket_id,
    cells[6] as event,
    cells[7] as quantity,
    cells[8] as event_id,
    cells[9] as position
from unnest(from_json($page, '[["varchar"]]')) as page (cells)
where cells[2] is not null and coalesce(cells[1], cells[5]) is not null;
