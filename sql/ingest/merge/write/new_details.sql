-- Stores what ratings cannot hold: earlier repeats, guests' rows, and the basket, kind and
-- quantity of a pair's latest row. A pair that --min-rating keeps out has none.
-- Input:  judged; $min_rating
-- Output: cfsql_details
insert into store.cfsql_details by name
select
    * exclude (position, passes) replace (
        case when not is_latest then rating end as rating,
        case when not is_latest then rated_at end as rated_at
    )
from judged
where
    (not is_latest or basket_id is not null or event is not null or quantity is not null)
    and ($min_rating is null or (user_id is null and passes) or exists (
        select 1 from judged as latest
        where
            latest.is_latest and latest.passes
            and latest.user_id = judged.user_id and latest.item_id = judged.item_id
    ));
