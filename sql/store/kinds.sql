-- How each kind of event is taken. Events that are alike go through meanings.sql as one row.
-- Input:  ; the table $events; the macro meanings_of
-- Output: a row for each kind and meaning (kind, is_negative, meaning, events), the commonest first
create or replace temp table alike_events as
select
    event,
    sign(quantity) as quantity,
    case when basket_id is not null then '' end as basket_id,
    count(*) as size
from query_table($events)
group by all;

select
    kind,
    bool_and(coalesce(quantity < 0, false)) as is_negative,
    meaning,
    cast(sum(size) as bigint) as events
from meanings_of('alike_events')
group by kind, meaning
order by events desc, kind asc, meaning asc;
