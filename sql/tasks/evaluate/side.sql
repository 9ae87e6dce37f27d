-- One side of a split. Models are given the training side alone, so none can see the other.
-- Input:  events (with is_test); $is_test
-- Output: events
select * exclude (is_test) from events
where is_test = $is_test;
