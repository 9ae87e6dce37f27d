-- Adds the runs of one `eval --save` to those saved before.
-- Input:  the table named by $answer; $run_settings (one JSON text a run), $split_settings
-- Output: evaluations
create table if not exists evaluations (
    model varchar,
    k integer,
    n integer,
    users bigint,
    recall double,
    precision double,
    coverage double,
    popularity double,
    user_recall double,
    ndcg double,
    map double,
    mrr double,
    hit_rate double,
    user_recall_ci double,
    ndcg_ci double,
    map_ci double,
    mrr_ci double,
    hit_rate_ci double,
    user_recall_diff double,
    user_recall_diff_ci double,
    ndcg_diff double,
    ndcg_diff_ci double,
    map_diff double,
    map_diff_ci double,
    mrr_diff double,
    mrr_diff_ci double,
    hit_rate_diff double,
    hit_rate_diff_ci double,
    versus varchar,
    versus_k integer,
    no_history bigint,
    empty_lists bigint,
    settings varchar,
    split varchar,
    saved_at timestamp
);

-- A table of format 1 ends at saved_at.
alter table evaluations add column if not exists catalogue_coverage double;
alter table evaluations add column if not exists gini double;
alter table evaluations add column if not exists long_tail double;
alter table evaluations add column if not exists segment_by varchar;
alter table evaluations add column if not exists segment varchar;
alter table evaluations add column if not exists ratings bigint;
alter table evaluations add column if not exists rmse double;
alter table evaluations add column if not exists mae double;
alter table evaluations add column if not exists rmse_ci double;
alter table evaluations add column if not exists rmse_diff double;
alter table evaluations add column if not exists rmse_diff_ci double;
alter table evaluations add column if not exists mae_ci double;
alter table evaluations add column if not exists mae_diff double;
alter table evaluations add column if not exists mae_diff_ci double;
alter table evaluations add column if not exists no_neighbours bigint;
alter table evaluations add column if not exists baseline_rmse double;
alter table evaluations add column if not exists baseline_mae double;
alter table evaluations add column if not exists likeness double;
alter table evaluations add column if not exists worth double;
alter table evaluations add column if not exists worth_recall double;
alter table evaluations add column if not exists period varchar;

insert into evaluations by name
select
    *,
    list_extract($run_settings, row_number() over ()) as settings,
    $split_settings as split,
    timezone('UTC', now()) as saved_at
from query_table($answer);

comment on table evaluations is 'Runs kept by eval --save, one row for each model, K and N';
comment on column evaluations.model is 'The model''s name';
comment on column evaluations.k is 'The number of neighbours';
comment on column evaluations.n is 'The length of a list';
comment on column evaluations.users is 'Users with a test pair';
comment on column evaluations.recall is 'Percent of test pairs that were recommended';
comment on column evaluations.precision is 'Percent of recommendations that were test pairs';
comment on column evaluations.coverage is 'Recommended items, as a percent of trained items';
comment on column evaluations.popularity is 'Mean of ln(1 + users) over recommended items';
comment on column evaluations.user_recall is 'Mean of each user''s recall, in percent';
comment on column evaluations.ndcg is 'Normalized discounted cumulative gain, in percent';
comment on column evaluations.map is 'Mean average precision, in percent';
comment on column evaluations.mrr is 'Mean reciprocal rank, in percent';
comment on column evaluations.hit_rate is 'Percent of users with a hit';
comment on column evaluations.user_recall_ci is 'Half-width of its 95% interval';
comment on column evaluations.user_recall_diff is 'Paired difference from versus';
comment on column evaluations.user_recall_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.ndcg_ci is 'Half-width of its 95% interval';
comment on column evaluations.ndcg_diff is 'Paired difference from versus';
comment on column evaluations.ndcg_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.map_ci is 'Half-width of its 95% interval';
comment on column evaluations.map_diff is 'Paired difference from versus';
comment on column evaluations.map_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.mrr_ci is 'Half-width of its 95% interval';
comment on column evaluations.mrr_diff is 'Paired difference from versus';
comment on column evaluations.mrr_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.hit_rate_ci is 'Half-width of its 95% interval';
comment on column evaluations.hit_rate_diff is 'Paired difference from versus';
comment on column evaluations.hit_rate_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.versus is 'The model that the differences compare with';
comment on column evaluations.versus_k is 'That model''s K';
comment on column evaluations.no_history is 'Users with no training pair';
comment on column evaluations.empty_lists is 'Users with an empty list';
comment on column evaluations.settings is 'The model''s settings, as JSON';
comment on column evaluations.split is 'How the test pairs were chosen, as JSON';
comment on column evaluations.saved_at is 'When, in UTC';
comment on column evaluations.catalogue_coverage is 'Percent of all known items recommended';
comment on column evaluations.gini is 'How unevenly items are shown, from 0 to 100';
comment on column evaluations.long_tail is 'Percent of recommendations outside the top fifth';
comment on column evaluations.segment_by is 'history or popularity; null for everyone';
comment on column evaluations.segment is 'Which part of the test the row is about';
comment on column evaluations.ratings is 'Held-out ratings, with --predict';
comment on column evaluations.rmse is 'Root of the mean squared error of predicted ratings';
comment on column evaluations.mae is 'Mean absolute error of predicted ratings';
comment on column evaluations.rmse_ci is 'Half-width of its 95% interval';
comment on column evaluations.rmse_diff is 'Paired difference from versus';
comment on column evaluations.rmse_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.mae_ci is 'Half-width of its 95% interval';
comment on column evaluations.mae_diff is 'Paired difference from versus';
comment on column evaluations.mae_diff_ci is 'Half-width of its 95% interval';
comment on column evaluations.no_neighbours is 'Ratings predicted from the biases alone';
comment on column evaluations.baseline_rmse is 'rmse of the biases alone';
comment on column evaluations.baseline_mae is 'mae of the biases alone';
comment on column evaluations.likeness is 'How alike the items of a list are, from 0 to 100';
comment on column evaluations.worth is 'Sum of the --worth column over the hits';
comment on column evaluations.worth_recall is 'The same, as a percent of its sum over test pairs';
comment on column evaluations.period is 'The first day of a backtest''s period, or all';
