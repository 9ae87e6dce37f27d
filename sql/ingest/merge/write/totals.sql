-- What is stored, and for each kind of id the first number in disguise, such as 7.0 or 1,204, where
-- nearly all are plain whole numbers. A code with letters is no such slip.
-- Input:  ; the table $pairs (user_id, item_id)
-- Output: one row
with ids as (
    select distinct
        'user' as side,
        user_id as id
    from query_table($pairs)
    union all
    select distinct
        'item' as side,
        item_id as id
    from query_table($pairs)
),

sides as (
    select
        side,
        count(*) as size,
        case
            when avg(cast(regexp_full_match(id, '-?[0-9]+') as integer)) >= 0.75
                then min(id) filter (
                    where
                    not regexp_full_match(id, '-?[0-9]+')
                    and regexp_full_match(id, '[-+]?\p{Nd}[\p{Nd}.,\pZ]*([eE]\+[0-9]+)?')
                )
        end as odd_id
    from ids
    group by side
)

select
    (select count(*) from query_table($pairs)) as ratings,
    coalesce(max(size) filter (where side = 'user'), 0) as users,
    coalesce(max(size) filter (where side = 'item'), 0) as items,
    max(odd_id) filter (where side = 'user') as odd_user,
    max(odd_id) filter (where side = 'item') as odd_item
from sides;
