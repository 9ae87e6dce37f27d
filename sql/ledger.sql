-- How many units of each event stand. An undo takes back the latest earlier units of its act, and
-- one without a quantity takes back a whole event. A refusal silences all that came before it, as
-- does a return that leaves nothing bought. Every engine runs this text, as it does meanings.sql.
-- Input:  meanings (from meanings.sql, with user_id, item_id, rated_at and each pair's events)
-- Output: ledger, the same rows with `standing`. It equals `units` in a pair that has no undo and
--         no refusal, and an event votes if it is above 0.
-- Ties:   at one time, an undo or a refusal comes last. An event without a time is the earliest.
with placed as (
    select
        meanings.*,
        -- Each guest's basket is an account of its own.
        case when user_id is null then basket_id else '' end as guest,
        -- Whole millionths add up exactly, in any order.
        round(units * 1e6) as added,
        row_number() over (
            partition by user_id, item_id
            order by
                rated_at asc nulls first, meaning in ('undo', 'refusal') asc,
                quantity asc nulls first, basket_id asc nulls first, kind asc
        ) as turn
    from meanings
),

changes as (
    select
        placed.*,
        case
            when meaning <> 'undo' then added
            else -coalesce(
                nullif(round(abs(quantity) * 1e6), 0),
                nullif(lag(added) over account, 0),
                max(added) over account
            )
        end as change
    from placed
    window account as (partition by user_id, guest, item_id, act order by turn)
),

balances as (
    select
        changes.*,
        sum(change) over (partition by user_id, guest, item_id, act order by turn) as balance
    from changes
),

-- An event keeps what the lowest later balance has above the balance before it.
remainders as (
    select
        balances.*,
        min(balance) over (partition by user_id, guest, item_id, act order by turn desc)
        - (balance - change) as remainder
    from balances
),

endings as (
    select
        remainders.*,
        max(case when meaning = 'refusal' then turn else 0 end) over pair as refused_at,
        max(case when meaning = 'undo' and act = 'buy' then turn else 0 end) over pair
            as returned_at,
        max(case when act = 'buy' and added > 0 and remainder > 0 then 1 else 0 end) over pair
            as keeps_some
    from remainders
    window pair as (partition by user_id, guest, item_id)
)

select
    endings.*,
    case
        when turn < refused_at or (turn < returned_at and keeps_some = 0) then 0
        when remainder >= added then units
        when remainder > 0 then remainder / 1e6
        else 0
    end as standing
from endings;
