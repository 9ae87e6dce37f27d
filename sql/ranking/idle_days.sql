-- For --sold-within: how long ago each item last had an event that votes, from anyone. An item that
-- was only returned has null, and one that was only shown, or has no event, has no row.
-- Input:  ledger, clock, items
-- Output: idle (number, days)
select
    items.number,
    min(case
        when ledger.standing > 0 and ledger.rated_at <= clock.present
            then (epoch_us(clock.present) - epoch_us(ledger.rated_at)) / 86400e6
    end) as days
from ledger
cross join clock
inner join items on ledger.item_id = items.id
where ledger.meaning <> 'impression'
group by items.number;
