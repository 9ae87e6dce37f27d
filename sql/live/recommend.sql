-- The live list: a user's stored list, moved by the votes of what they have touched since.
-- It is the last step of a call, after placement.sql, wanted.sql and voters.sql in lists/.
-- `from NAME(x)` stands for lists/NAME.sql, meanings.sql or ledger.sql, with x as its first input.
-- Input:  the tables of published.sql; the parameters of allowed.sql and fillers.sql; $n, $skipped
--         (the items of earlier pages), the lists $voters and $weights, $has_list (false leaves
--         the stored list out), and the lists $undone and $emptied from undone.sql
-- Output: rank, item_id, score, title, reason
-- Ties:   go to the stored rank, then to the smaller id. Rounding keeps a float's last bits
--         from deciding them.
-- A cross join tells SQLite to read its tables in the order given.
with my_list as not materialized (
    select * from candidates
    where
        placement_no = $placement_no and user_no = $user_no and $has_list
        and (not $has_undone or (
            item_no not in (select cast(value as integer) from json_each($emptied))
            and not exists (
                select 1 from reasons
                where
                    placement_no = $placement_no and reason_no = candidates.reason_no
                    and because_item_no in (select cast(value as integer) from json_each($undone))
            )
        ))
),

voters as materialized (
    select
        cast(voters.value as integer) as voter_item_no,
        cast(weights.value as double precision) as weight
    from json_each($voters) as voters
    inner join json_each($weights) as weights on voters.key = weights.key
),

ballots as not materialized (
    select voters.voter_item_no, votes.item_no, voters.weight * votes.vote as vote
    from voters
    cross join votes
    where
        votes.placement_no = $placement_no
        and voters.voter_item_no = votes.voter_item_no
),

-- 1. The stored list and the votes each add up to 1, and are mixed as 1 - w to w.
mix as materialized (
    select 1 - $visit_weight as per_share, $visit_weight / sum(abs(vote)) as per_vote
    from ballots
),

scores as not materialized (
    select item_no, min(rank) as stored_rank, sum(score) as score
    from (
        select item_no, rank, share * (select per_share from mix) as score from my_list
        union all
        select item_no, null as rank, vote * (select per_vote from mix) as score from ballots
    ) as both_sides
    group by item_no
),

-- 2. The pins, all of these in order, and the best-sellers. This queue is read only as far as is
-- needed, so most requests sort out just its first 2 N. SQLite may ignore an order without a limit.
my_pins as not materialized (
    select item_no, rank - $skipped as rank from pins
    where placement_no = $placement_no
),

ranked as not materialized (
    select item_no, stored_rank, score from scores
    order by round(score * 1e12) desc, stored_rank asc nulls last, item_no asc
),

unpinned as (
    select *, cast(null as integer) as reason_no
    from (select * from ranked limit 2 * $n) as likely  -- noqa: AM09
    union all
    select *, null as reason_no
    from (select * from ranked limit 1000000 offset 2 * $n) as unlikely  -- noqa: AM09
    union all
    select item_no, null as stored_rank, null as score, reason_no from fillers()
    where item_no not in (select item_no from my_list union all select item_no from ballots)
),

queue as (
    select
        item_no,
        cast(null as integer) as stored_rank,
        cast(null as double precision) as score,
        cast(null as integer) as reason_no,
        rank as pin_rank
    from (select * from my_pins order by rank limit 1000000) as pinned
    union all
    select *, null as pin_rank from unpinned
    where item_no not in (select item_no from my_pins)
),

-- 3. Keep the first N that the live rules and the caps allow. The stored list and each of the 20
-- voters keep the caps by themselves, so N items that fit are among the first 25 N.
pool as materialized (
    select *, row_number() over () as turn
    from (
        select * from allowed(queue)
        limit case when $has_caps then 25 else 1 end * $n + $pin_count  -- noqa: AM09
    ) as passed
),

chosen as not materialized (
    select * from pool
    where
        (not $has_caps or turn in (select turn from capped()))
        and (pin_rank is null or pin_rank <= $n)
),

-- The third pin, if it wants rank 7, has four of the other items before it.
placed as (
    select
        *,
        row_number() over (order by coalesce(
            pin_rank - place + 0.5 + (select count(pin_rank) from chosen), place
        ), pin_rank) as rank
    from (select *, row_number() over () as place from chosen) as numbered
)

-- A side that is alone keeps its own scores. The reason is the largest single term of the score.
select
    list.rank + $skipped as rank,
    items.item_id,
    case
        when list.score is null then 0.0
        when mix.per_vote is null then stored.score
        when not exists (select 1 from my_list) then list.score / mix.per_vote
        else list.score
    end as score,
    items.title,
    case when list.pin_rank is not null then 'pinned' else coalesce((
        select
            case
                when voter.item_no = list.item_no then 'you chose this recently'
                else 'goes with ' || coalesce(voter.title, voter.item_id)
            end
        from ballots
        cross join items as voter
        where
            ballots.item_no = list.item_no and ballots.voter_item_no = voter.item_no
            and (stored.share is null or vote * mix.per_vote > stored.share * mix.per_share)
        order by vote desc, voter.item_no asc
        limit 1
    ), (
        select reason from reasons
        where
            placement_no = $placement_no
            and reason_no = coalesce(stored.reason_no, list.reason_no)
    )) end as reason
from placed as list
cross join mix
cross join items
left join candidates as stored
    on
        stored.placement_no = $placement_no
        and stored.user_no = $user_no and list.stored_rank = stored.rank
where list.item_no = items.item_no and list.rank <= $n
order by list.rank;
