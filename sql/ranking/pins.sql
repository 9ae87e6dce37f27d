-- For --pin: the items and their ranks.
-- Input:  items; $ids and $ranks, two lists of equal length
-- Output: pins (item_no, rank)
select
    number as item_no,
    list_extract(cast($ranks as integer[]), list_position(cast($ids as varchar[]), id)) as rank
from items
where list_contains(cast($ids as varchar[]), id);
