-- Keeps the K most similar of each source, best first.
-- Input:  similarities; $k, $normalize
-- Output: rows of cf.neighbours (node, nearest), where nearest is a list of (neighbour, similarity)
-- Ties:   similarities that agree to 11 decimals go to the smaller id.
insert into cf.neighbours
with candidates as materialized (
    select * from similarities
),

-- Finding the K-th value is far cheaper than ordering every candidate.
cutoffs as (
    select
        node,
        max_by(similarity, similarity, $k) as best
    from candidates
    group by node
),

bounds as (
    select
        node,
        list_min(best) - 2e-11 as lowest,
        case when $normalize and list_max(best) > 0 then list_max(best) else 1 end as divisor
    from cutoffs
)

select
    candidates.node,
    max_by(
        { 'neighbour': candidates.neighbour, 'similarity': candidates.similarity / bounds.divisor },
        { 'closeness': round(candidates.similarity, 11), 'tie': -candidates.neighbour },
        $k
    ) as nearest
from candidates
inner join bounds on candidates.node = bounds.node
where candidates.similarity - bounds.lowest >= 0
group by candidates.node
order by candidates.node;
