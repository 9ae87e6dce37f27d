-- For --pin: says which rows are pinned.
-- Input:  lists, pins
-- Output: lists, with the column pinned
select lists.*, pins.item_no is not null as pinned
from lists
left join pins on lists.item_no = pins.item_no;
