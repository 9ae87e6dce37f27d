-- A leader's echo is its ItemCF score with the other leaders, weighted by score, as the history.
-- Echoes are scaled so that a user's add up to the same as their scores.
-- Input:  cf.leaders, cf.neighbours, cf.sets; the batch $first to $last; $k, $power, $novelty
-- Output: rows of cf.dampers (user_no, item_no, score, echo). Sums use grids ("Exact sums").
insert into cf.dampers
with leaders as (
    select
        best.*,
        power(sets.degree, -$novelty) as boost
    from cf.leaders as best
    inner join cf.sets as sets on best.item_no = sets.node and sets.side = 'item'
    where best.user_no between $first and $last
),

votes as (
    select
        leaders.user_no,
        leaders.score,
        unnest(list_slice(neighbours.nearest, 1, $k)) as vote
    from cf.neighbours as neighbours
    inner join leaders on neighbours.node = leaders.item_no
),

landed as materialized (
    select
        votes.user_no,
        votes.vote.neighbour as item_no,
        votes.score * power(votes.vote.similarity, $power) * leaders.boost as term
    from votes
    inner join leaders on votes.user_no = leaders.user_no and votes.vote.neighbour = leaders.item_no
),

grids as (
    select
        user_no,
        2 * count(*) * max(term) as grid
    from landed
    group by user_no
),

echoes as (
    select
        landed.user_no,
        landed.item_no,
        sum((landed.term + grids.grid) - grids.grid) as echo
    from landed
    inner join grids on landed.user_no = grids.user_no
    group by landed.user_no, landed.item_no
),

paired as (
    select
        leaders.*,
        coalesce(echoes.echo, 0) as echo,
        2 * count(*) over by_user * max(leaders.score) over by_user as grid
    from leaders
    left join echoes on leaders.user_no = echoes.user_no and leaders.item_no = echoes.item_no
    window by_user as (partition by leaders.user_no)
)

select
    user_no,
    item_no,
    score,
    coalesce(
        echo * sum((score + grid) - grid) over by_user / nullif(sum(echo) over by_user, 0), 0
    ) as echo
from paired
window by_user as (partition by user_no);
