-- Files that each hold one JSON array.
-- Input:  the files $paths
-- Output: objects (content, file_no, line)
create or replace temp view objects as
select
    cast(json as varchar) as content,
    cast(file_index as integer) as file_no,
    cast(null as bigint) as line
from read_json_objects($paths, format = 'array', hive_partitioning = false);
