-- Each item's ridge regression on its predictors, (G + ridge * I) w = g, where G holds their
-- overlaps with one another and g their overlaps with the item. The solver starts from w = 0.
-- Input:  predictors, cooccurrences; $ridge
-- Output: equations (item_no, predictors, entries, matrix, diagonal, weights, residuals, direction,
--         last_error). Entries counts from 1 to K. The matrix is G without its diagonal.
with wanted as (
    select item_no, places, unnest(places) as place from predictors
),

gathered as (
    select
        wanted.item_no,
        list(wanted.place) as row_places,
        list(list_select(cooccurrences.counts, wanted.places)) as matrix_rows
    from cooccurrences
    inner join wanted on cooccurrences.place = wanted.place
    group by wanted.item_no
),

started as (
    select *, list_transform(places, lambda one: cast(0 as double)) as zeros from predictors
)

select
    started.item_no,
    started.predictors,
    generate_series(1, started.size) as entries,
    -- A rare predictor has no row.
    list_transform(started.places, lambda one: coalesce(
        list_extract(gathered.matrix_rows, list_position(gathered.row_places, one)), started.zeros
    )) as matrix,
    list_transform(started.own_overlaps, lambda one: one + $ridge) as diagonal,
    started.zeros as weights,
    started.targets as residuals,
    started.zeros as direction,
    cast(0 as double) as last_error
from gathered
right join started on gathered.item_no = started.item_no;
