-- The first objects, with the text of each value.
-- Input:  objects; $pointers (to the values), $most
-- Output: a row for each, whose cells are null if it is broken
select try(json_extract_string(content, $pointers)) as cells
from objects
limit $most; -- noqa: AM09
