-- The evaluated users: everyone with a test pair or, for tuning, one part of a sample of them.
-- Input:  cf.test; $part (from 0), $part_size (its share of the users; 1 for everyone)
-- Output: cf.listed (id)
create or replace table cf.listed as
with users as (
    select distinct user_id as id from cf.test
)

select id from users
where floor(cast(concat('0x', left(md5(id), 8)) as bigint) / 4294967296 / $part_size) = $part;
