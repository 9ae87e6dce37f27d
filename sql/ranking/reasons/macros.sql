-- For choosing a reason with one `max`, which is far cheaper than a sort.
-- Output: macros

-- The first 20 bits of a value, about 6 digits. What is equal on paper then ties.
create macro coarse(value) as value * 8589934593 - (value * 8589934593 - value);

-- A coarse value, lowered by 2^-50 of itself for each unit of a tag, which must be below 2^28.
-- The highest of several is the highest value with the smallest tag. A value below 0 counts as 0.
create macro tagged(value, tag) as coarse(greatest(value, 1e-280)) * (1 - tag / 1125899906842624);

create macro tag_of(value) as cast(round((1 - value / coarse(value)) * 1125899906842624) as integer);
