-- BM25 as the library implicit weights it, with k1 = 1.2 and b = 0.75.
-- Input:  $sources and $mean_size, from parts/kernel/population.sql
-- Output: the four formulas that make a similarity
create macro via_weight(degree) as power(ln($sources) - ln(1 + degree), 2);
create macro source_norm(size) as (1.2 * (0.25 + 0.75 * size / $mean_size) + 1) / 2.2;
create macro neighbour_norm(size) as source_norm(size);
create macro divisor(x, y, overlap) as x * y;
