-- For --pin: every pin, for everyone who is served.
-- Input:  served, pins
-- Output: pins (user_no, item_no, rank)
select served.number as user_no, pins.item_no, pins.rank
from served
cross join pins;
