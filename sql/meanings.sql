-- What each event means: sale, choice, look, undo, refusal or impression. Nothing else decides it.
-- DuckDB, Spark, SQLite and PostgreSQL all run this text, so it has LIKE and no regular expression.
-- Input:  events (with event, quantity and basket_id), corrections (kind, meaning); $has_sales
-- Output: events, with kind (the name that --kinds takes), meaning, act (an undo takes back events
--         of its own act), units (0 if it casts no vote), bars (the item, for its user) and is_hit
with named as (
    select
        events.*,
        coalesce(lower(event), case
            when quantity is not null then 'unnamed-quantity'
            when basket_id is not null then 'unnamed-basket'
            else 'unnamed'
        end) as kind
    from events
),

-- The first pattern that fits decides: remove_from_cart is no cart, and order_viewed no order.
worded as (
    select
        named.*,
        case
            when kind = 'unnamed' then 'other'
            when kind in ('unnamed-quantity', 'unnamed-basket') then 'buy'
            when kind like '%impression%' or kind like '%shown' or kind like '%item_list'
                then 'show'
            when kind like '%review%' then 'other'
            when kind like '%view%' or kind like '%click%' or kind like '%visit%' or kind = 'pv'
                then 'view'
            when kind like '%return%' or kind like '%refund%' or kind like '%cancel%' then 'unbuy'
            when kind like '%buy%' or kind like '%bought%' or kind like '%purchas%' then 'buy'
            when kind like 'order%' or kind like '%order' or kind like '%transaction%' then 'buy'
            when kind like 'sale%' or kind in ('sold', 'paid') or kind like 'checkout_complete%'
                then 'buy'
            when kind like '%dislike%' or kind like 'hid%' or kind like 'thumb%down' then 'refuse'
            when kind like 'not_interested' or kind like 'downvot%' then 'refuse'
            when kind like '%fav%' or kind like '%wish%' or kind like '%bookmark%' then 'favourite'
            when kind like '%like%' then 'like'
            when kind like '%cart%' or kind like '%basket%' or kind like '%remove%' then 'cart'
            when kind like 'product_added' then 'cart'
            when kind like '%checkout%' or kind like 'select_item' then 'view'
            when kind like 'play%' or kind like '%listen%' then 'play'
            when kind like 'watch%' then 'watch'
            else 'other'
        end as word
    from named
),

judged as (
    select
        worded.*,
        case
            when quantity < 0 and word not in ('show', 'refuse') then 'undo'
            when corrections.meaning is not null then corrections.meaning
            when word = 'show' then 'impression'
            when word = 'refuse' then 'refusal'
            when word = 'unbuy' then 'undo'
            when word = 'buy' then 'sale'
            when word not in ('view', 'cart', 'favourite', 'like') then 'choice'
            when worded.kind like 'un%' or worded.kind like '%remove%' then 'undo'
            when worded.kind like '%delete%' then 'undo'
            when word = 'like' then 'choice'
            else 'look'
        end as meaning
    from worded
    left join corrections on worded.kind = corrections.kind
)

select
    judged.*,
    case
        when meaning = 'sale' then 'buy'
        when word in ('like', 'favourite', 'cart') then word
        when meaning = 'undo' or (meaning = 'choice' and word = 'other' and quantity > 0) then 'buy'
        when meaning = 'look' then 'view'
        else word
    end as act,
    case
        when meaning not in ('sale', 'choice', 'look') then 0
        when meaning = 'sale' or quantity > 0 then coalesce(quantity, 1)
        else 1
    end as units,
    case
        when meaning = 'impression' then false
        when meaning = 'look' or (meaning = 'undo' and word in ('cart', 'favourite'))
            then not $has_sales
        else true
    end as bars,
    meaning in ('sale', 'choice') or (meaning = 'look' and not $has_sales) as is_hit
from judged;
