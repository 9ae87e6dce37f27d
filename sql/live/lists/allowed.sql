-- The rows of a queue that the live rules allow, in their order. It is read only as far as needed,
-- and the checks that most often fail come first.
-- Input:  queue (item_no), items, availability, attributes, history, excluded_pairs, events; the
--         columns of placement.sql, $user_id, the lists $items and $exclude, and the columns of
--         filter.sql
-- Output: queue
-- Each check is a subquery for one row, so that PostgreSQL never hashes a whole table for it.
-- noqa: disable=ST03,AM09
select * from queue
where case
    when $is_filtered and (
        select true from attributes
        where
            item_no = queue.item_no and name = $narrowest
            and name || '=' || value in (select value from json_each($wanted))
        limit 1
    ) is null then false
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
        )
    ) then false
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
        select true from history
        where
            user_no = $user_no and item_no = queue.item_no
            and bars and (meaning = 'refusal' or not $include_seen)
        limit 1
    ) then false
    when (
        select true from excluded_pairs
        where placement_no = $placement_no and user_no = $user_no and item_no = queue.item_no
    ) then false
    when $has_events and (
        select
            case
                when (
                    select true from events
                    where user_id = $user_id and item_id = items.item_id
                    limit 1
                ) is null then false
                else exists (
                    with theirs as (
                        select distinct event, quantity, basket_id from events
                        where user_id = $user_id and item_id = items.item_id
                    )

                    select 1 from meanings(theirs)
                    where bars and (meaning = 'refusal' or not $include_seen)
                )
            end
        from items
        where item_no = queue.item_no
    ) then false
    else true
end;
