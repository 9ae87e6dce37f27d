-- Stores what `fit usercf` found.
-- Input:  the table named by $rows
-- Output: user_neighbours
create or replace table user_neighbours as
select * from query_table($rows);

comment on table user_neighbours is 'The K most similar users of each user, as of the last fit';
comment on column user_neighbours.user_id is 'The user';
comment on column user_neighbours.neighbour_id is 'A similar user';
comment on column user_neighbours.rank is '1 for the most similar; ties go to the smaller id';
comment on column user_neighbours.similarity is 'Cosine, unless fit was given other settings';
