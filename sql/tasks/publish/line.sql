-- Every allowed item in the order in which it fills a list: the leaders, which variety chose, then
-- the other best-sellers, and then what has not sold. Under caps, the items with the same values
-- come in rounds, so that the first few hundred of the line are enough to fill a list.
-- Input:  allowed (item_no), caps, items (a renumbering of the next three), appeal (after boosts),
--         leaders, wordings; the fallback's $wording
-- Output: line (rank, item_no, share, reason_no, reason)
-- Ties:   go to the smaller id.
with scored as (
    select
        allowed.item_no,
        appeal.score,
        leaders.rank as leading_rank,
        if(appeal.score is null, 'also available', coalesce(wordings.wording, $wording)) as reason
    from allowed
    left join items on allowed.item_no = items.shared_no
    left join appeal on items.own_no = appeal.item_no
    left join leaders on items.own_no = leaders.item_no
    left join wordings on items.own_no = wordings.item_no
),

placed as (
    select
        *,
        row_number() over (
            order by leading_rank asc nulls last, significant(score) desc nulls last, item_no asc
        ) as place,
        coalesce(score / nullif(sum(score) over (), 0), 0) as share
    from scored
),

in_rounds as (
    select
        placed.*,
        coalesce(
            (row_number() over (partition by caps.profile order by placed.place) - 1)
            // (caps.lowest_cap + 10),
            0
        ) as round
    from placed
    left join caps on placed.item_no = caps.item_no
)

select
    cast(row_number() over (order by round, place) as integer) as rank,
    item_no,
    share,
    -dense_rank() over (order by reason) as reason_no,
    reason
from in_rounds;
