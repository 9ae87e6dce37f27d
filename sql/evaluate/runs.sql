-- Starts an evaluation. A run is one model at one K; each fold adds to it.
-- Output: empty cf.user_metrics and cf.run_metrics, for the files of those names to fill
create or replace table cf.user_metrics (
    run integer, fold integer, user_id varchar, has_history boolean,
    hits bigint, listed bigint, relevant bigint,
    user_recall double, ndcg double, average_precision double, reciprocal_rank double
);

create or replace table cf.run_metrics (
    run integer, fold integer, model varchar, k integer, n integer, versus integer,
    recall double, precision double, coverage double, popularity double
);
