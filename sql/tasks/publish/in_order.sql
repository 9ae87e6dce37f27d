-- A placement's table as the target takes it: in the order of its key, which is quickest to store.
-- Input:  entries; $placement_no, and the other columns of its $key
-- Output: entries, after the column placement_no
select cast($placement_no as integer) as placement_no, entries.*
from entries
order by $key;
