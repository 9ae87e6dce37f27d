-- The details of a reason that depend on the listed item alone.
-- Input:  pairs (item_no, because_no), details (item_no, detail)
-- Output: details (item_no, because_no, detail)
select pairs.item_no, pairs.because_no, details.detail
from details
inner join pairs on details.item_no = pairs.item_no;
