-- The words of one column, in lower case. A word is a run of letters and digits, in any script.
-- Chinese and Japanese have no spaces, so each of their Han characters is a word by itself.
-- Input:  catalogue; the column $cell
-- Output: cell_values (item_id, attribute, cap), where the attribute is the word
select
    item_id,
    unnest(regexp_extract_all(
        lower(cast($cell as varchar)),
        '[\x{3400}-\x{9FFF}]|(?:[^\P{L}\x{3400}-\x{9FFF}]|[\p{M}\p{N}]|''s\b)+',
        0
    )) as attribute,
    cast(null as integer) as cap
from catalogue;
