-- PostgreSQL's functions for a trial.
-- Output: arm, recommend_in_trial

-- The user's arm in the current trial, or null without one. trial.py draws the same lot.
create or replace function arm(user_id text) returns text
language sql stable strict security definer set search_path = cfsql, pg_temp
as $body$
    select case when lot / 2.0 ^ 32 < control_share then 'control' else 'model' end
    from (
        select *, ('x' || left(hashed(trial_no || ':' || $1), 8))::bit(32)::bigint as lot
        from trials
        order by trial_no desc
        limit 1
    ) as trial
    where ended_at is null
$body$;

create or replace function arm(user_id bigint) returns text
language sql stable strict
as $body$ select cfsql.arm($1::text) $body$;

-- The list of the user's arm, recorded as the server would record it. It has its caller's rights.
-- Once a trial has ended, everyone gets its placement, no one has an arm, and nothing is recorded.
create or replace function recommend_in_trial(
    user_id text,
    items text [] default '{}',
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}'
)
returns table (rank bigint, item_id text, score double precision, title text, reason text, arm text)
language plpgsql set search_path = cfsql, pg_temp
as $body$
#variable_conflict use_column
declare
    trial trials := (select trials from trials order by trial_no desc limit 1);
    drawn text := case when trial.ended_at is null then coalesce(arm($1), 'model') end;
    is_control boolean := drawn is not distinct from 'control';
    is_recorded boolean := $1 is not null and drawn is not null;
begin
    if trial.trial_no is null or trial.control_model is not null then
        raise 'No trial is running. Set one in cfsql.toml, or add a row to cfsql.trials.';
    end if;
    perform hold_erasures();
    return query
    with list as (
        select * from recommend(
            $1, $2, $3, $4, $5,
            personal => not is_control or trial.control_placement is not null,
            placement => coalesce(
                case when is_control then trial.control_placement end, trial.placement
            )
        )
    ),
    assigned as (
        insert into assignments select $1, trial.trial_no, drawn, now() where is_recorded
        on conflict do nothing
    ),
    recorded as (
        insert into shown select $1, now(), array(select item_id from list order by rank)
        where is_recorded
    )
    select rank, item_id, score, title, reason, drawn from list order by rank;
end
$body$;

create or replace function recommend_in_trial(
    user_id bigint,
    items text [] default '{}',
    n integer default 10,
    exclude text [] default '{}',
    filter text [] default '{}'
)
returns table (rank bigint, item_id text, score double precision, title text, reason text, arm text)
language sql
as $body$ select * from cfsql.recommend_in_trial($1::text, $2, $3, $4, $5) $body$;
