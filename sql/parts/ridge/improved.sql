-- One step of the conjugate gradient method for every item's equations, preconditioned by their
-- diagonal. An item is one row, and each sum runs down a list, so threads change no digit.
-- Input:  equations
-- Output: equations, with better weights
with scaled as (
    select
        *,
        list_transform(
            entries, lambda i: list_extract(residuals, i) / list_extract(diagonal, i)
        ) as descent
    from equations
),

measured as (
    select *, list_dot_product(residuals, descent) as error from scaled
),

-- The new direction undoes nothing that earlier steps have gained.
turned as (
    select
        * replace (
            list_transform(entries, lambda i: (
                list_extract(descent, i)
                + if(last_error > 0, error / last_error, 0) * list_extract(direction, i)
            )) as direction
        )
    from measured
),

multiplied as (
    select
        *,
        list_transform(entries, lambda i: (
            list_dot_product(list_extract(matrix, i), direction)
            + list_extract(diagonal, i) * list_extract(direction, i)
        )) as effect
    from turned
),

paced as (
    select *, coalesce(error / nullif(list_dot_product(direction, effect), 0), 0) as stride
    from multiplied
)

select
    item_no,
    predictors,
    entries,
    matrix,
    diagonal,
    list_transform(
        entries, lambda i: list_extract(weights, i) + stride * list_extract(direction, i)
    ) as weights,
    list_transform(
        entries, lambda i: list_extract(residuals, i) - stride * list_extract(effect, i)
    ) as residuals,
    direction,
    error as last_error
from paced;
