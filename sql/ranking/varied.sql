-- For --variety: a list takes its best candidate, and multiplies the score of each other one by
-- (1 - likeness to that)^$variety. Then it takes the best again, $n times. The viewed items have
-- done the same beforehand. Candidates beyond the $pool best stay behind those, in their order.
-- Input:  lists (the candidates), viewed, marks, traits (see ranking/likeness.py);
--         $variety, $pool, $n
-- Output: scores (user_no, item_no, score)
-- Ties:   go to the smaller id.
with pooled as materialized (
    select user_no, item_no, score from lists
    where rank <= $pool
),

markers as (
    select user_no, item_no, false as is_viewed from pooled
    union all
    select user_no, item_no, true as is_viewed from viewed
),

shown as (
    select pooled.user_no, pooled.item_no, traits.via, traits.weight
    from pooled
    inner join traits on pooled.item_no = traits.item_no
),

-- Even the very same title leaves a little, so that such items keep their order.
factors as materialized (
    select
        markers.user_no,
        markers.item_no,
        markers.is_viewed,
        shown.item_no as other,
        power(greatest(1 - sum(on_grid(marks.weight * shown.weight, 4)), 0.001), $variety) as factor
    from markers
    inner join marks on markers.item_no = marks.item_no
    inner join shown on markers.user_no = shown.user_no and marks.via = shown.via
    where markers.item_no <> shown.item_no
    group by markers.user_no, markers.item_no, markers.is_viewed, shown.item_no
),

beside_viewed as (
    select user_no, other as item_no, exp(exact_sum(ln(factor))) as factor
    from factors
    where is_viewed
    group by user_no, other
),

-- For each candidate: whom it would mark down, and by how much.
effects as (
    select user_no, item_no, list(other) as others, list(factor) as factors
    from factors
    where not is_viewed
    group by user_no, item_no
),

pools as (
    select
        pooled.user_no,
        list({
            'item_no': pooled.item_no,
            'score': pooled.score * if(pooled.score > 0, coalesce(beside_viewed.factor, 1), 1),
            'is_taken': false
        }) as candidates,
        list({
            'item_no': pooled.item_no, 'others': effects.others, 'factors': effects.factors
        }) as effects
    from pooled
    left join beside_viewed
        on pooled.user_no = beside_viewed.user_no and pooled.item_no = beside_viewed.item_no
    left join effects on pooled.user_no = effects.user_no and pooled.item_no = effects.item_no
    group by pooled.user_no
),

-- list_reduce runs once for each turn. The list of one element only gives the best a name.
passes as (
    select
        user_no,
        list_reduce( -- noqa: PRS
            list_transform(generate_series(0, $n), lambda turn: if(turn = 0, candidates, null)),
            lambda so_far, turn: list_extract(list_transform(
                [list_extract(effects, list_position(
                    list_transform(so_far, lambda one: one.item_no),
                    list_min(list_transform(so_far, lambda one: {
                        'is_taken': one.is_taken,
                        'worse': -significant(one.score),
                        'item_no': one.item_no
                    })).item_no
                ))],
                lambda best: list_transform(so_far, lambda one: {
                    'item_no': one.item_no,
                    'score': one.score * if(one.is_taken or one.score < 0, 1, coalesce(
                        list_extract(
                            best.factors, nullif(list_position(best.others, one.item_no), 0)
                        ),
                        1
                    )),
                    'is_taken': one.is_taken or one.item_no = best.item_no
                })
            ), 1)
        ) as taken
    from pools
),

spread as (
    select user_no, unnest(taken) as one from passes
),

marked as materialized (
    select user_no, one.item_no as item_no, one.score as score from spread
),

strongest as (
    select marked.user_no, min(marked.score / pooled.score) as factor
    from marked
    inner join pooled on marked.user_no = pooled.user_no and marked.item_no = pooled.item_no
    where pooled.score > 0 and pooled.score < 1e100
    group by marked.user_no
)

select * from marked
union all
select lists.user_no, lists.item_no, least(lists.score, lists.score * strongest.factor) as score
from lists
left join strongest on lists.user_no = strongest.user_no
where lists.rank > $pool;
