-- Starts a graph. Later files name these tables even where no one is listed and no rule applies.
-- Output: empty cf.listed (the ids that the user has named) and cf.allowed
create or replace table cf.listed (id varchar);

create or replace table cf.allowed (item_no uinteger);
