-- The equations of one Newton step for the linear stage, which maximizes
--     fit = sum over hits of weight * ln(softmax) - $penalty / 2 * sum of squared weights.
-- A hit's deviation is its terms less their mean under the user's softmax. The gradient adds up
-- the deviations, and the curvature their outer products (the method of Berndt, Hall, Hall and
-- Hausman). That reads the hits alone, and takes careful steps while the fit is poor.
-- Input:  examples; $weights, $penalty
-- Output: slopes (term, gradient, curvatures, fit), with a list of curvatures for each term
with margins as materialized (
    select user_no, item_no, weight, list_dot_product(terms, $weights) as margin from examples
),

tops as materialized (
    select user_no, max(margin) as best from margins
    group by user_no
),

divisors as materialized (
    select margins.user_no, tops.best, sum(odds_of(margins.margin, tops.best)) as divisor
    from margins
    inner join tops on margins.user_no = tops.user_no
    group by margins.user_no, tops.best
),

spread as (
    select
        examples.user_no,
        odds_of(list_dot_product(examples.terms, $weights), divisors.best)
        / divisors.divisor as chance,
        unnest(generate_series(1, len($weights))) as term,
        unnest(examples.terms) as value
    from examples
    inner join divisors on examples.user_no = divisors.user_no
),

means as (
    select user_no, list(mean order by term) as terms
    from (
        select user_no, term, sum(on_grid(chance * value, 4096)) as mean from spread
        group by user_no, term
    ) as by_term
    group by user_no
),

deviations as materialized (
    select
        examples.weight,
        list_transform(examples.terms, lambda value, i: value - means.terms[i]) -- noqa: PRS
            as deviations
    from examples
    inner join means on examples.user_no = means.user_no
    where examples.weight > 0
),

singles as materialized (
    select
        unnest(generate_series(1, len($weights))) as term,
        weight * unnest(deviations) as pull,
        deviations
    from deviations
),

products as (
    select
        term,
        unnest(generate_series(1, len($weights))) as other,
        pull * unnest(deviations) as product
    from singles
),

curvatures as (
    select term, other, sum(on_grid(product, 1e9)) + if(term = other, $penalty, 0) as curvature
    from products
    group by term, other
),

gradients as (
    select term, sum(on_grid(pull, 1e9)) - $penalty * $weights[term] as gradient from singles
    group by term
),

overall as (
    select
        exact_sum(margins.weight * (margins.margin - divisors.best - ln(divisors.divisor)))
        - $penalty / 2 * list_dot_product($weights, $weights) as fit
    from margins
    inner join divisors on margins.user_no = divisors.user_no
    where margins.weight > 0
)

select
    gradients.term,
    gradients.gradient,
    list(curvatures.curvature order by curvatures.other) as curvatures,
    overall.fit
from curvatures
inner join gradients on curvatures.term = gradients.term
cross join overall
group by gradients.term, gradients.gradient, overall.fit;
