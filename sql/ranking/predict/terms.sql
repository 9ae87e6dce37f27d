-- The K most similar of each pair's candidates.
-- Input:  candidates; $k; $kind (item or user) and its $share in a blend, 1 at most
-- Output: terms (pair_no, kind, neighbour, weight, residual)
-- Ties:   go to the smaller id.
select
    pair_no,
    $kind as kind,
    neighbour,
    $share * similarity as weight,
    residual
from candidates
qualify row_number() over (
    partition by pair_no order by significant(similarity) desc, neighbour asc
) <= $k;
