-- How a filter is met. Its columns take turns, from the one with the smallest shelves.
-- Input:  shelves; $placement_no, and the parameters of wanted.sql
-- Output: one row. `wanted` has texts like category=Tea. The `narrowest` column has `shelves` for
--         its common values, and `rare` values, and perhaps just the `only_value`. The next two
--         columns have their shelves listed if every value has one.
with sized as materialized (
    select wanted.*, shelves.shelf_no, coalesce(shelves.size, 1) as size
    from wanted() as wanted
    left join shelves
        on
            shelves.placement_no = $placement_no
            and wanted.name = shelves.name and wanted.value = shelves.value
),

turns as (
    select
        name,
        row_number() over (order by avg(size), name) as turn,
        count(*) as value_count,
        count(*) = count(shelf_no) as is_shelved
    from sized
    group by name
)

select
    json_group_array(name || '=' || value) as wanted,
    json_group_array(distinct name) as wanted_names,
    coalesce(max(turn), 0) as column_count,
    min(name) filter (where turn = 1) as narrowest,
    min(value) filter (where turn = 1 and value_count = 1) as only_value,
    json_group_array(shelf_no) filter (where turn = 1 and shelf_no is not null) as shelves,
    json_group_array(value) filter (where turn = 1 and shelf_no is null) as rare,
    json_group_array(shelf_no) filter (where turn = 2 and is_shelved) as second_shelves,
    count(*) filter (where turn = 2 and is_shelved) > 0 as has_second,
    json_group_array(shelf_no) filter (where turn = 3 and is_shelved) as third_shelves,
    count(*) filter (where turn = 3 and is_shelved) > 0 as has_third
from turns
inner join sized using (name);
