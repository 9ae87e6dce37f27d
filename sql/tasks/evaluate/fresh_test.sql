-- The test pairs without repeats, which could never be hits where seen items are not recommended.
-- Input:  test
-- Output: test (user_id, item_id, is_repeat)
select * from test
where not is_repeat;
