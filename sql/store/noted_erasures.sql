-- Adds erasures. Of two with one digest, the later time of erasing and that of lifting stand.
-- Input:  cfsql_erasures; $rows (JSON: a list for each erasure, with that table's columns)
-- Output: cfsql_erasures; new_erasures (the given ones, as they now stand)
create or replace temp table new_erasures as
with given as (
    select
        cells[1] as digest,
        cells[2] as key,
        timezone('UTC', cast(cells[3] as timestamptz)) as erased_at,
        timezone('UTC', cast(cells[4] as timestamptz)) as lifted_at
    from unnest(from_json($rows, '[["varchar"]]')) as listed (cells)
),

together as (
    select * from given
    union all
    select * from store.cfsql_erasures
    where digest in (select given.digest from given)
)

select digest, key, max(erased_at) as erased_at, max(lifted_at) as lifted_at
from together
group by digest, key;

delete from store.cfsql_erasures
where digest in (select new_erasures.digest from new_erasures);

insert into store.cfsql_erasures
select * from new_erasures;
