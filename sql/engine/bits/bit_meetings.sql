-- How often two sources meet in the busy vias: one row a pair, however many vias they share.
-- Input:  asked, met (both from bit_rows.sql); $in_common, which is
--         bit_count(x.word_0 & y.word_0) + bit_count(x.word_1 & y.word_1), and so on
-- Output: meetings (source, other, times)
select x.source, cast(y.source as uinteger) as other, $in_common as times
from met as y
cross join asked as x;
