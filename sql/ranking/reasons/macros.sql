-- For choosing a reason with one `max`, which is far cheaper than a sort.
-- Output: macros

-- A whole number from 0 to 2^31 that grows with a positive value. Values within a millionth of each
-- other get the same number, so what is equal on paper ties.
create macro level_of(value) as cast(floor((ln(greatest(value, 1e-300)) + 700.5) * 1e6) as bigint);
