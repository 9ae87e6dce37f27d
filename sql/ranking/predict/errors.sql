-- RMSE and MAE over all held-out ratings, of all folds. One user's ratings are not independent, so
-- an interval is 1.96 standard errors over users, from each one's first-order effect.
-- Input:  user_errors
-- Output: one row a run. A difference is paired with the run `versus`.
-- Order:  by run
with totals as (
    select
        run,
        model,
        k,
        versus,
        count(distinct user_id) as users,
        cast(sum(ratings) as bigint) as ratings,
        cast(sum(no_neighbours) as bigint) as no_neighbours,
        sqrt(exact_sum(squares) / sum(ratings)) as rmse,
        exact_sum(misses) / sum(ratings) as mae,
        sqrt(exact_sum(plain_squares) / sum(ratings)) as baseline_rmse,
        exact_sum(plain_misses) / sum(ratings) as baseline_mae
    from user_errors
    group by run, model, k, versus
),

effects as (
    select
        totals.run,
        totals.versus,
        mine.user_id,
        exact_sum(
            (mine.squares - power(totals.rmse, 2) * mine.ratings) / greatest(2 * totals.rmse, 1e-9)
        )
            as on_rmse,
        exact_sum(mine.misses - totals.mae * mine.ratings) as on_mae
    from user_errors as mine
    inner join totals on mine.run = totals.run
    group by totals.run, totals.versus, mine.user_id
),

spreads as (
    select
        mine.run,
        count(*) / nullif(count(*) - 1, 0) as correction,
        exact_sum(power(mine.on_rmse, 2)) as rmse,
        exact_sum(power(mine.on_mae, 2)) as mae,
        exact_sum(power(mine.on_rmse - theirs.on_rmse, 2)) as rmse_diff,
        exact_sum(power(mine.on_mae - theirs.on_mae, 2)) as mae_diff
    from effects as mine
    left join effects as theirs on mine.versus = theirs.run and mine.user_id = theirs.user_id
    group by mine.run
)

select
    totals.run,
    totals.model,
    totals.k,
    totals.users,
    totals.ratings,
    totals.rmse,
    totals.mae,
    1.96 * sqrt(spreads.correction * spreads.rmse) / totals.ratings as rmse_ci,
    1.96 * sqrt(spreads.correction * spreads.mae) / totals.ratings as mae_ci,
    totals.rmse - other.rmse as rmse_diff,
    1.96 * sqrt(spreads.correction * spreads.rmse_diff) / totals.ratings as rmse_diff_ci,
    totals.mae - other.mae as mae_diff,
    1.96 * sqrt(spreads.correction * spreads.mae_diff) / totals.ratings as mae_diff_ci,
    other.model as versus,
    other.k as versus_k,
    totals.no_neighbours,
    totals.baseline_rmse,
    totals.baseline_mae
from totals
inner join spreads on totals.run = spreads.run
left join totals as other on totals.versus = other.run
order by totals.run;
