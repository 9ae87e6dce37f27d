-- Format 1's publication becomes the placement `default`, which answers as it did.
-- It did not say what its events were, so each pair counts as one choice, and a look still bars.
-- Input:  format 1's tables, each named old_NAME
-- Output: rows in the tables of published.sql
-- noqa: disable=AL03
insert into publication select published_at, false, null, null from old_publication;

insert into users select user_id, user_no, null from old_users;

insert into items select item_no, item_id, title, picture from old_items;

insert into attribute_names
select
    name,
    is_number,
    not exists (
        select 1 from old_attributes as cells
        where cells.name = names.name and cells.value not in ('true', 'false')
    ) as is_boolean
from old_attribute_names as names;

-- PostgreSQL's index takes no long text, and nor does a filter.
insert into attributes select item_no, name, place, value from old_attributes
where length(value) <= 500;

-- Where seen items were wanted, only a rule barred a pair.
insert into history (user_no, item_no, turn, time, meaning, standing, bars)
select user_no, item_no, 1, latest_at, 'choice', 1, true from old_history
where latest_at is not null or not is_barred;

insert into excluded_pairs select 1, user_no, item_no from old_history
where is_barred and (latest_at is null or (select include_seen from old_publication));

insert into placements
select 1, 'default', model, settings, published_at, visit_weight, include_seen, false, liked, 0
from old_publication;

insert into candidates
select 1, user_no, rank, item_no, score, share, reason_no, null from old_candidates;

insert into reasons select 1, reason_no, reason, null from old_reasons;

insert into votes select 1, voter_no, item_no, vote from old_votes;

insert into vote_totals select 1, voter_no, sum(abs(vote)) from old_votes
group by voter_no;

insert into event_weights select 1, lower(event), max(weight) from old_event_weights
group by lower(event);

insert into step_weights select 1, step, weight from old_step_weights;

insert into neighbours select 1, item_no, rank, neighbour_no, similarity from old_neighbours;

-- Sales were not stored, so the shares only keep the order.
insert into best_sellers select 1, rank, item_no, 0.01 / rank, reason_no from old_best_sellers;
