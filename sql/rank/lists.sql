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

ranked as (
    select
        candidates.user_no,
        cast(row_number() over (
            partition by candidates.user_no
            order by round(candidates.score, 11) desc, candidates.item_no asc
        ) as integer) as rank,
        candidates.item_no,
        candidates.score,
        false as fallback
    from candidates
    inner join bounds on candidates.user_no = bounds.user_no
    where candidates.score >= bounds.lowest
)

select * from ranked
where rank <= $n;
