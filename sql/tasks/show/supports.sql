-- For `similar`: how many vias a source has in common with each listed neighbour. Confidence is the
-- share of the source's vias that have the neighbour too; lift is that over the share of all vias.
-- Input:  neighbours, links (over whole histories), own_links (of these sources), sizes; $vias
-- Output: supports (source, rank, neighbour, similarity, in_common, confidence, lift)
with listed as materialized (
    select * from neighbours
),

theirs as (
    select listed.source, listed.neighbour, links.via
    from links
    inner join listed on links.source = listed.neighbour
),

shared as (
    select theirs.source, theirs.neighbour, count(*) as in_common
    from theirs
    semi join own_links on theirs.source = own_links.source and theirs.via = own_links.via
    group by theirs.source, theirs.neighbour
),

counted as (
    select listed.*, coalesce(shared.in_common, 0) as in_common
    from listed
    left join shared on listed.source = shared.source and listed.neighbour = shared.neighbour
),

confident as (
    select counted.*, counted.in_common / sizes.size as confidence
    from sizes
    right join counted on sizes.source = counted.source
)

select confident.*, confident.confidence * $vias / sizes.size as lift
from sizes
right join confident on sizes.source = confident.neighbour;
