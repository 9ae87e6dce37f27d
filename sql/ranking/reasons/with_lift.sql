-- For `explain` under --trend or --boost: what a factor adds to an item's score, or takes off, is a
-- reason of its own.
-- Input:  reasons, lists, factors (item_no, rise); the factor's $reason_no
-- Output: reasons
select
    reasons.* replace (reasons.contribution / coalesce(nullif(factors.rise, 0), 1) as contribution)
from factors
inner join reasons on factors.item_no = reasons.item_no
union all
select
    lists.user_no,
    lists.rank,
    lists.item_no,
    lists.score,
    $reason_no as reason_no,
    cast(null as integer) as because_no,
    lists.score * (1 - 1 / factors.rise) as contribution
from factors
inner join lists on factors.item_no = lists.item_no
where factors.rise > 0 and factors.rise <> 1;
