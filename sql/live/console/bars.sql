-- All that keeps an item out of a list whatever its score, as lists/allowed.sql and the rules of
-- the publication decide it.
-- Input:  the tables of published.sql, events, availability; $user_id, $item_id, $filter,
--         and the columns of case.sql
-- Output: bars (cause, detail), in the order in which they are told
with wanted as materialized (
    select * from wanted()
),

recorded as (  -- noqa: ST03
    select event, quantity, basket_id from events
    where user_id = $user_id and item_id = $item_id
),

theirs as materialized (
    select meaning, bars, standing from history
    where user_no = $user_no and item_no = $item_no
    union all
    select meaning, bars, units as standing from meanings(recorded)
),

found as (
    select 1 as turn, 'refused' as cause, '' as detail from theirs
    where meaning = 'refusal' and bars
    union
    select 2 as turn, 'had' as cause, meaning as detail from theirs
    where meaning <> 'refusal' and bars and not $include_seen
    union
    select 3 as turn, 'never bought' as cause, '' as detail
    where
        $is_bought_only and not exists (
            select 1 from theirs
            where standing > 0 and bars
        )
    union
    select 4 as turn, 'sold out' as cause, '' as detail from availability
    where item_id = $item_id and not available
    union
    select
        5 as turn,
        case when left_out.rule = 'catalogue' then 'not in the catalogue' else 'rule' end as cause,
        coalesce(rules.wording, left_out.rule) as detail
    from left_out
    left join rules on left_out.placement_no = rules.placement_no and left_out.rule = rules.rule
    where
        left_out.placement_no = $placement_no
        and left_out.item_no = $item_no
    union
    select 6 as turn, 'excluded pair' as cause, '' as detail from excluded_pairs
    where
        placement_no = $placement_no
        and user_no = $user_no and item_no = $item_no
    union
    select 7 as turn, 'filter' as cause, name as detail from wanted
    where name not in (
        select attributes.name from attributes
        inner join wanted as met on attributes.name = met.name and attributes.value = met.value
        where attributes.item_no = $item_no
    )
)

select cause, detail from found
order by turn, detail;
