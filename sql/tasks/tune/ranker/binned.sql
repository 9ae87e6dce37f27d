-- Replaces each input that has cuts by its bin: 16 * its place + the thresholds below it.
-- Input:  thinned, cuts; $first_input (the input in the first place)
-- Output: binned (user_no, weight, total, margin, bins)
with all_cuts as (
    select list(thresholds order by place) as thresholds from cuts
)

select
    thinned.* exclude (tree_inputs),
    list_transform(all_cuts.thresholds, lambda own, place: cast( -- noqa: PRS,LT01
        16 * place
        + len(list_filter(own, lambda cut: cut < thinned.tree_inputs[place + $first_input - 1]))
        as usmallint
    )) as bins
from thinned
cross join all_cuts;
