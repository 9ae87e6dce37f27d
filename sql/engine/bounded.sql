-- Puts each owner's grid beside its rows.
-- Input:  entries, grids; the column $owner of entries
-- Output: entries, with the column grid
select entries.*, grids.grid
from entries
left join grids on entries.$owner = grids.number;
