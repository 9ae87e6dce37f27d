-- What each source brings to the divisor of a similarity, worked out once and not for every pair.
-- The similarity's file in measures/ defines source_norm and neighbour_norm.
-- Input:  links
-- Output: norms (source, as_source, as_neighbour)
with sizes as (
    select source, exact_sum(weight * weight) as size
    from links
    group by source
)

select source, source_norm(size) as as_source, neighbour_norm(size) as as_neighbour
from sizes;
