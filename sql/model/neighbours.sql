-- Keeps the K most similar of each source, best first.
-- Input:  similarities; $k, $normalize, $nodes (at least as many as this side has)
-- Output: rows of cf.neighbours (node, nearest), a list of (neighbour, similarity)
-- Ties:   similarities that agree to 11 decimals go to the smaller id.
insert into cf.neighbours
with keyed as (
    select
        node,
        neighbour,
        similarity,
        -- One integer that orders by similarity, then by id: a heap on it beats a window.
        cast(similarity * scale as bigint) * $nodes - neighbour as merit
    from similarities
),

best as (
    select
        node,
        max_by(neighbour, merit, $k) as neighbours,
        max_by(similarity, merit, $k) as similarities
    from keyed
    group by node
),

peaked as (
    select
        *,
        list_max(similarities) as peak
    from best
)

select
    node,
    cast(list_zip(neighbours, case
        when $normalize and peak > 0 then list_transform(similarities, lambda one: one / peak)
        else similarities
    end) as struct(neighbour uinteger, similarity double)[]) as nearest
from peaked
where peak is not null
order by node;
