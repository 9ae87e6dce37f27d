-- The documented face of cfsql_events.
-- Input:  cfsql_events
-- Output: events, with comments
create view store.main.events as
select
    user_id,
    item_id,
    rating,
    rated_at,
    basket_id,
    event,
    quantity
from cfsql_events;
comment on view store.main.events is 'Every occurrence. To change them, edit ratings';
comment on column store.main.events.user_id is 'The user; null for a guest, who has a basket';
comment on column store.main.events.item_id is 'The item, as in ratings';
comment on column store.main.events.rating is 'The rating, if given';
comment on column store.main.events.rated_at is 'When, in UTC, if given';
comment on column store.main.events.basket_id is 'The order, invoice or visit, as text, if given';
comment on column store.main.events.event is 'Its kind, such as view or purchase, if given';
comment on column store.main.events.quantity is 'How many, negative for a return, if given';
