-- Stores what `fit itemcf` found.
-- Input:  the table named by $rows
-- Output: item_neighbours
create or replace table item_neighbours as
select * from query_table($rows);

comment on table item_neighbours is 'The K most similar items of each item, as of the last fit';
comment on column item_neighbours.item_id is 'The item';
comment on column item_neighbours.neighbour_id is 'A similar item';
comment on column item_neighbours.rank is '1 for the most similar; ties go to the smaller id';
comment on column item_neighbours.similarity is 'Cosine, unless fit was given other settings';
