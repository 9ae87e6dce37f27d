-- Fills short lists from a baseline. These rows are marked, and score 0, as the model would.
-- Input:  scores (of the baseline), cf.lists; the batch $first to $last; $n
-- Output: rows of cf.lists
-- Ties:   go to the smaller id.
insert into cf.lists
with listed as (
    select * from cf.lists
    where user_no between $first and $last
),

lengths as (
    select
        user_no,
        count(*) as size
    from listed
    group by user_no
),

ranked as (
    select
        scores.user_no,
        cast(coalesce(lengths.size, 0) + row_number() over (
            partition by scores.user_no order by scores.score desc, scores.item_no asc
        ) as integer) as rank,
        scores.item_no,
        cast(0 as double) as score,
        true as fallback
    from scores
    left join lengths on scores.user_no = lengths.user_no
    anti join listed on scores.user_no = listed.user_no and scores.item_no = listed.item_no
)

select * from ranked
where rank <= $n;
