-- Adds what the hits are worth, summed over all folds or periods.
-- Input:  evaluations, run_worths
-- Output: evaluations, with the columns worth and worth_recall
-- Order:  by run
with totals as (
    select
        run,
        cast(sum(found) as double) as found,
        cast(sum(hidden) as double) as hidden
    from run_worths
    group by run
)

select
    evaluations.*,
    totals.found as worth,
    100 * totals.found / nullif(totals.hidden, 0) as worth_recall
from evaluations
inner join totals on evaluations.run = totals.run
order by evaluations.run;
