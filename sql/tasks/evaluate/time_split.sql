-- Holds out all that happened from the cut-off on, guests' events too.
-- Input:  events; $cutoff
-- Output: events, with the column is_test
select
    *,
    coalesce(rated_at >= cast($cutoff as timestamp), false) as is_test
from events;
