-- The thresholds that a tree may ask about: 15 quantiles of each input, closer together at the top,
-- where the ranking is decided. Each is rounded up, so that it is short and equals no value.
-- Input:  thinned; $first_input (earlier inputs repeat later ones, and are left out)
-- Output: cuts (input, place, thresholds), where place counts from 1
with spread as (
    select generate_subscripts(tree_inputs, 1) as input, unnest(tree_inputs) as value from thinned
)

select
    input,
    input - $first_input + 1 as place,
    list_transform(
        quantile_disc(
            value,
            [0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.75, 0.82, 0.88, 0.92, 0.95, 0.975, 0.99]
        ),
        lambda value: (floor(value * 10000 + 0.5) + 1) / 10000
    ) as thresholds
from spread
where input >= $first_input
group by input;
