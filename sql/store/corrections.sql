-- The corrections of --kinds, as meanings.sql reads them.
-- Input:  ; the lists $kinds and $meanings, in step
-- Output: corrections (kind, meaning)
create or replace temp table corrections as
select
    unnest(cast($kinds as varchar[])) as kind,
    unnest(cast($meanings as varchar[])) as meaning;
