-- Keeps each user's N best items. The rules apply first, so that lists stay full.
-- Input:  scores, cf.allowed; $n, $restricted (whether cf.allowed applies)
-- Output: rows of cf.lists (user_no, rank, item_no, score, fallback)
-- Ties:   scores that agree to 11 decimals go to the smaller id.
insert into cf.lists
with candidates as materialized (
    select * from scores
    where not $restricted or item_no in (select allowed.item_no from cf.allowed as allowed)
),

-- Finding the N-th value is far cheaper than ordering every candidate.
bounds as (
    select
        user_no,
        list_min(max_by(score, score, $n)) - 2e-11 as lowest
    from candidates
    group by user_no
),

finalists as (
    select
        candidates.user_no,
        list_sort(list({
            'shortfall': -round(candidates.score, 11),
            'item_no': candidates.item_no,
            'score': candidates.score
        })) as entries
    from candidates
    inner join bounds on candidates.user_no = bounds.user_no
    where candidates.score >= bounds.lowest
    group by candidates.user_no
),

places as (
    select
        user_no,
        entries,
        unnest(generate_series(1, least(array_length(entries), $n))) as rank
    from finalists
),

ranked as (
    select
        user_no,
        cast(rank as integer) as rank,
        entries[rank] as entry
    from places
)

select
    user_no,
    rank,
    entry.item_no,
    entry.score,
    false as fallback
from ranked;
