-- The parts' candidates side by side. A user with no hit among them scores 0 under every blend,
-- and is left out.
-- Input:  candidates (parts 1 to 5: item, user, again, content, trending), test, served, items
-- Output: pool (user_no, item_no, is_hit, and a share and a fame for each part)
with hits as materialized (
    select served.number as user_no, items.number as item_no
    from test
    inner join served on test.user_id = served.id
    inner join items on test.item_id = items.id
),

hopeful as (
    select distinct candidates.user_no
    from candidates
    semi join hits on candidates.user_no = hits.user_no and candidates.item_no = hits.item_no
),

wide as (
    select
        candidates.user_no,
        candidates.item_no,
        max(case when candidates.part = 1 then candidates.share else 0 end) as item_share,
        sum(case when candidates.part = 1 then candidates.fame else 0 end) as item_fame,
        max(case when candidates.part = 2 then candidates.share else 0 end) as user_share,
        sum(case when candidates.part = 2 then candidates.fame else 0 end) as user_fame,
        max(case when candidates.part = 3 then candidates.share else 0 end) as again_share,
        sum(case when candidates.part = 3 then candidates.fame else 0 end) as again_fame,
        max(case when candidates.part = 4 then candidates.share else 0 end) as content_share,
        sum(case when candidates.part = 4 then candidates.fame else 0 end) as content_fame,
        max(case when candidates.part = 5 then candidates.share else 0 end) as trending_share
    from candidates
    semi join hopeful on candidates.user_no = hopeful.user_no
    group by candidates.user_no, candidates.item_no
)

select wide.*, hits.user_no is not null as is_hit
from wide
left join hits on wide.user_no = hits.user_no and wide.item_no = hits.item_no;
