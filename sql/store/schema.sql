-- The tables that every cfsql database has. Running it again changes nothing.
-- Output: cfsql_meta, ratings, items, with comments
create table if not exists cfsql_meta (name varchar, value varchar);
comment on table cfsql_meta is 'The format version, and the settings of fitted and tuned models';

create table if not exists ratings (
    user_id varchar, item_id varchar, rating double, rated_at timestamp
);
comment on table ratings is 'Who rated, bought or played what: one row for each user and item';
comment on column ratings.user_id is 'The user, as text';
comment on column ratings.item_id is 'The item, as text';
comment on column ratings.rating is 'The rating, if given; the models count every row alike';
comment on column ratings.rated_at is 'When, in UTC, if given';

create table if not exists items (item_id varchar, title varchar);
comment on table items is 'The titles of items';
comment on column items.item_id is 'The item, as in ratings';
comment on column items.title is 'The name to show beside the id';
