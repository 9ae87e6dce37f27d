-- What each item is regressed on: its K nearest items, and their overlaps with it.
-- Input:  neighbours, shared (the overlaps that they were chosen from), places
-- Output: predictors (item_no, size, predictors, places, own_overlaps, targets), with the lists in
--         order of rank
select
    neighbours.source as item_no,
    count(*) as size,
    list(neighbours.neighbour order by neighbours.rank) as predictors,
    list(places.place order by neighbours.rank) as places,
    list(places.own_overlap order by neighbours.rank) as own_overlaps,
    list(cast(shared.overlap as double) order by neighbours.rank) as targets
from shared
inner join neighbours
    on shared.source = neighbours.source and shared.neighbour = neighbours.neighbour
inner join places on neighbours.neighbour = places.item_no
group by neighbours.source
order by item_no;
