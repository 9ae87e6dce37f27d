-- For whitening.sql, whose square matrix is one list. Rows, columns and places count from 0.
-- Output: macros
create macro cell_at(cells, i, j) as list_extract(cells, (i) * $columns + (j) + 1);
create macro row_of(place) as cast(floor(place / $columns) as bigint);
create macro pivot_of(step) as cast(list_extract(step, 1) as bigint);
