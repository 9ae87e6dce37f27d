-- Users in the shape of labels.sql. They have no titles.
-- Input:  numbers (of users)
-- Output: labels (number, id, title)
select number, id, cast(null as varchar) as title
from numbers;
