-- Saves lists. They replace this model's earlier lists for the same users.
-- Input:  the tables named by $answer and $served; $model, $k, $n, $settings
-- Output: recommendations
create table if not exists recommendations (
    user_id varchar, rank integer, item_id varchar, score double, title varchar,
    fallback boolean, model varchar, k integer, n integer, settings varchar, saved_at timestamp
);
comment on table recommendations is 'Lists kept by recommend --save, as they were then';
comment on column recommendations.user_id is 'The user; null for someone new';
comment on column recommendations.rank is '1 for the best';
comment on column recommendations.item_id is 'The recommended item';
comment on column recommendations.score is 'The model''s score';
comment on column recommendations.title is 'The item''s title';
comment on column recommendations.fallback is 'True where the fallback filled a short list';
comment on column recommendations.model is 'The model''s name';
comment on column recommendations.k is 'The number of neighbours';
comment on column recommendations.n is 'The length asked for';
comment on column recommendations.settings is 'The model''s settings, as JSON';
comment on column recommendations.saved_at is 'When, in UTC';

delete from recommendations
where model = $model and exists (
    select 1 from query_table($served) as served
    where nullif(served.id, '') is not distinct from recommendations.user_id
);

insert into recommendations by name
select
    user_id,
    rank,
    item_id,
    score,
    title,
    coalesce(fallback, false) as fallback,
    $model as model,
    $k as k,
    $n as n,
    $settings as settings,
    timezone('UTC', now()) as saved_at
from (
    -- The answer has the column fallback only under --fallback.
    select * from query_table($answer)
    union all by name
    select false as fallback
    where false
) as marked;
