-- Cuts whole files at the line breaks that are not within quotes.
-- Input:  texts (file, block, value); the regular expression $record
-- Output: lines (file, block, row, value)
-- sqlfluff:dialect:sparksql
select
    file,
    block,
    posexplode(regexp_extract_all(regexp_replace(value, '\r\n?', '\n'), $record)) as (row, value)
from texts;
