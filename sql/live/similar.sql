-- An item's stored neighbours, under the live rules. In PostgreSQL it is cfsql.similar_items().
-- Input:  items, neighbours, attributes, availability; $item_id, and $n, $exclude, $filter and
--         $filter_names as in recommend.sql
-- Output: rank, item_id, score, title, reason
with chosen as (
    select
        neighbours.rank as stored_rank,
        items.item_id,
        neighbours.similarity as score,
        items.title,
        'goes with ' || coalesce(viewed.title, viewed.item_id) as reason
    from items as viewed
    inner join neighbours on viewed.item_no = neighbours.item_no
    inner join items on neighbours.neighbour_no = items.item_no
    where
        viewed.item_id = $item_id
        and not exists (
            select 1 from availability
            where item_id = items.item_id and not available
        )
        and items.item_id not in (select value from json_each($exclude))
        and ($filter_names = 0 or $filter_names = (
            select count(distinct name) from attributes
            where
                item_no = items.item_no
                and name || '=' || value in (select value from json_each($filter))
        ))
    order by neighbours.rank
    limit $n
)

select row_number() over (order by stored_rank) as rank, item_id, score, title, reason
from chosen
order by rank;
