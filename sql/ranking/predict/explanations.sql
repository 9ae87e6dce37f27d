-- The terms of each prediction, which add up to it.
-- Input:  predictions, terms, labels (of items), users; $mean
-- Output: explanations, with the columns of tasks/show/explanations.sql
-- Order:  the mean, the biases, the neighbours by the size of their pull, any cut to fit the scale
-- Ties:   go to items before users, then to the smaller id.
with fixed as (
    select
        pair_no,
        unnest([1, 2, 3, 5]) as stage,
        unnest(['mean', 'user_bias', 'item_bias', 'scale']) as because,
        unnest([
            'the mean of all ratings', 'how this user rates', 'how this item is rated',
            'to stay within the scale'
        ]) as reason,
        unnest([$mean, user_bias, item_bias, prediction - unclipped]) as contribution
    from predictions
),

voiced as (
    select
        terms.pair_no,
        4 as stage,
        terms.kind as because,
        terms.neighbour,
        coalesce(labels.id, users.id) as because_id,
        labels.title as because_title,
        concat(
            case
                when
                    terms.kind = 'user'
                    then concat('user ', users.id, ', who is like you, rated it')
                else
                    concat(
                        'you rated ', coalesce(labels.title || ' [' || labels.id || ']', labels.id)
                    )
            end,
            printf(' %.1f ', abs(terms.residual)),
            case when terms.residual < 0 then 'lower' else 'higher' end,
            ' than expected'
        ) as reason,
        terms.weight * terms.residual / predictions.divisor as contribution
    from terms
    inner join predictions on terms.pair_no = predictions.pair_no
    left join labels on terms.kind = 'item' and terms.neighbour = labels.number
    left join users on terms.kind = 'user' and terms.neighbour = users.number
),

reasons as (
    select * from voiced
    union all by name
    select * from fixed
    where because <> 'scale' or contribution <> 0
)

select
    predictions.user_id,
    predictions.item_id,
    reasons.because_id,
    reasons.contribution,
    labels.title,
    reasons.because_title,
    reasons.because,
    reasons.reason
from reasons
inner join predictions on reasons.pair_no = predictions.pair_no
left join labels on predictions.item_id = labels.id
order by
    reasons.pair_no asc,
    reasons.stage asc,
    significant(abs(reasons.contribution)) desc,
    reasons.because asc,
    reasons.neighbour asc;
