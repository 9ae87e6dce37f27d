-- How often an item's further rows repeat its most frequent title: nearly always for the name of
-- a product, and seldom for the headline of a review.
-- Input:  the table $rows, with the columns of parsed.sql and position
-- Output: one row; null if no item has two titled rows
with titles as (
    select
        item_id,
        count(*) as uses
    from query_table($rows)
    where fault is null and title is not null
    group by item_id, title
),

items as (
    select
        max(uses) - 1 as agreeing,
        sum(uses) - 1 as further
    from titles
    group by item_id
)

select sum(agreeing) / nullif(sum(further), 0) as agreement from items;
