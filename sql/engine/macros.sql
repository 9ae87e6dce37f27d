-- Small named expressions that any step may use. cfsql writes them out where they are called.
-- Output: macros. None changes a formula; the first three make results the same in any row order.

-- Rounds a term to the last bit of `grid`, which is at least twice any sum of such terms. All terms
-- are then multiples of one power of two, so they add up exactly. The change is 1e-16 of the grid.
create macro on_grid(term, grid) as (term + grid) - grid;

-- A sum without a grid, for steps with few rows. Decimals add up exactly, to 18 places.
create macro exact_sum(term) as cast(sum(cast(term as decimal(38, 18))) as double);

-- The first 36 bits, about 11 digits, however small the value: what is equal on paper then ties.
create macro significant(value) as value * 131073 - (value * 131073 - value);

-- As DuckDB's own. Written out, it lets the macros that fit stores run in DuckDB 1.0 too.
create macro if(test, yes, no) as case when test then yes else no end; -- noqa: PRS

-- Spreads a packed row's weights. Where it has none, no_weights.sql replaces this.
create macro each_weight(weights) as unnest(weights);

-- A power. The usual exponents are spelled out, since power() costs more than the rest of a vote.
create macro raised(base, exponent) as
case
    when exponent = 1 then base
    when exponent = 1.5 then base * sqrt(base)
    when exponent = 2 then base * base
    else power(base, exponent)
end;

-- Keeps DuckDB from moving a condition on this key below its aggregate, to run once for every term.
create macro late(key) as coalesce(key, 0);

-- The same key. The remainder shows DuckDB its range, so that it adds up dense data in an array.
create macro up_to(key, highest) as cast(key as uinteger) % cast(highest + 1 as uinteger);

-- A number from 0 to 2^32 - 1 that depends only on the text. hash() may change between versions.
create macro draw(text) as cast(concat('0x', left(md5(text), 8)) as bigint);
