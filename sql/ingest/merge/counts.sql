-- What becomes of the incoming rows. The conditions on parameters only spare scans.
-- Input:  incoming, admitted_rows; superseded and judged (perhaps with stored recorded events, at
--         negative positions); $min_rating, $has_erased
-- Output: one row: how many repeat a pair, fall under --min-rating, or are of erased people
select
    (
        select count(*) from superseded
        where position >= 0
    ) as merged,
    (
        select count(*) from judged
        where $min_rating is not null and is_latest and not passes
    ) as filtered,
    (
        select count(*) from incoming
        where $has_erased
    ) - (
        select count(*) from admitted_rows
        where $has_erased
    ) as erased;
