-- One part of a fixed sample of the evaluated users.
-- Input:  test; $part (from 0), $part_size (its share of the users)
-- Output: test
select * from test
where floor(draw(user_id) / 4294967296 / $part_size) = $part;
