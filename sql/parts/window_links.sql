-- For --window, an item reaches from its step to those around it. A neighbour d steps later counts
-- d^-distance, one d steps earlier $backward times that, and one in the same step 1.
-- Input:  links (from step_links.sql); $steps (the window), $distance, $backward
-- Output: source_links (source, via, weight)
with offsets as (
    select unnest(generate_series(0, 2 * $steps)) as place
),

reaches as (
    select
        place - $steps as later,
        power(greatest(abs(place - $steps), 1), -$distance)
        * case when place < $steps then $backward else 1 end as weight
    from offsets
    where place >= $steps or $backward > 0
)

select links.source, links.via - reaches.later as via, links.weight * reaches.weight as weight
from links
cross join reaches;
