-- PostgreSQL's hashes. They come before the other functions, since a migration needs them.
-- Output: hashed, receipt

create or replace function hashed(plain text) returns text
language sql stable strict
as $body$ select encode(sha256(convert_to(plain, 'UTF8')), 'hex') $body$;

-- What an event is known by, if it is sent again. No setting of the caller's changes it.
create or replace function receipt(
    user_id text, item_id text, sent_time timestamptz, event text, quantity double precision,
    rating double precision, basket_id text, placement text, event_id text
)
returns text
language sql stable
as $body$
    select left(cfsql.hashed(case
        when event_id is not null then 'id ' || event_id
        when sent_time is not null then row(
            user_id, item_id, encode(timestamptz_send(sent_time), 'hex'), event,
            encode(float8send(quantity), 'hex'), encode(float8send(rating), 'hex'),
            basket_id, placement
        )::text
    end), 32)
$body$;
