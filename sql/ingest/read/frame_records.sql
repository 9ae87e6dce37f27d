-- A DataFrame.
-- Input:  frame, with only the columns that are wanted
-- Output: records (texts, record: the same values with their types, file_no, line, problem)
create or replace temp view records as
select
    row(unpack(as_text(columns(*)))) as texts,
    row(*columns(*)) as record,
    0 as file_no,
    cast(null as bigint) as line,
    cast(null as varchar) as problem
from frame;
