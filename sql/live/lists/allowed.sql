-- The rows of a queue that the live rules allow, in their order. It is read only as far as needed,
-- and the checks that most often fail come first.
-- Input:  queue (item_no), items, availability, attributes, history, excluded_pairs, events; the
--         columns of placement.sql and filter.sql, $user_id, and the lists $items and $exclude
-- Output: queue
-- Each check is a subquery for one row, so that PostgreSQL never hashes a whole table for it.
-- noqa: disable=ST03,AM09
select * from queue
where case
    -- One value's items lie side by side in the index, which makes them quicker to look up.
    when $is_filtered and case when $only_value is not null then (
        select true from attributes
        where name = $narrowest and value = $only_value and item_no = queue.item_no
    ) else (
        select true from attributes
        where
            item_no = queue.item_no and name = $narrowest
            and name || '=' || value in (select value from json_each($wanted))
        limit 1
    ) end is null then false
    when $is_filtered and exists (
        select 1 from json_each($wanted_names) as names
        where names.value <> $narrowest and (
            select true from attributes
            where
                item_no = queue.item_no and name = names.value
                and name || '=' || attributes.value in (select value from json_each($wanted))
            limit 1
        ) is null
    ) then false
    when (
        select true from items
        where item_no = queue.item_no and (
            (
                select true from availability
                where item_id = items.item_id and not available
                limit 1
            )
            or ($exclude is not null and item_id in (select value from json_each($exclude)))
            or (
                $items is not null and not $include_seen
                and item_id in (select value from json_each($items))
            )
            or ($has_events and (
                select true from events
                where user_id = $user_id and item_id = items.item_id
                limit 1
            ) is not null and exists (
                with theirs as (
                    select distinct event, quantity, basket_id from events
                    where user_id = $user_id and item_id = items.item_id
                )

                select 1 from meanings(theirs)
                where bars and (meaning = 'refusal' or not $include_seen)
            ))
        )
    ) then false
    when (
        select true from history
        where
            user_no = $user_no and item_no = queue.item_no
            and bars and (meaning = 'refusal' or not $include_seen)
        limit 1
    ) then false
    else (
        select true from excluded_pairs
        where placement_no = $placement_no and user_no = $user_no and item_no = queue.item_no
    ) is null
end;
