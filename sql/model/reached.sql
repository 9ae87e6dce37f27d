-- Whose neighbours it takes to serve someone: their own for UserCF, their items' for ItemCF.
-- Input:  cf.served, cf.sets; $side
-- Output: reached (node)
create or replace temp view reached as
with needed as (
    select unnest(case when sets.side = $side then [sets.node] else sets.members end) as node
    from cf.sets as sets
    semi join cf.served as served on sets.node = served.node
)

select distinct node from needed;
