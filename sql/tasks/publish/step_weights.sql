-- What a new event weighs, from the latest step back. It fades as the model's own history does.
-- Input:  $steps, $recency
-- Output: step_weights, as in live/published.sql
with steps as (
    select unnest(generate_series(1, $steps)) as step
)

select step, power(step, -$recency) as weight
from steps;
