-- Values of JSON objects, as the text that they were written with.
-- Input:  objects; $pointers (to the wanted values), $plain (to those that must not be nested)
-- Output: records (texts, record: the same values with their types, file_no, line, problem)
create or replace temp view records as
with picked as (
    select
        file_no,
        line,
        tidy(content) as content,
        try(json_extract_string(with_exact_numbers(objects.content), $pointers)) as record,
        try(json_type(objects.content, cast($plain as varchar[]))) as types
    from objects
)

select
    record as texts,
    record,
    file_no,
    line,
    case
        when record is null or content not like '{%' or list_has_any(types, ['ARRAY', 'OBJECT'])
            then 'expected one JSON object of plain values, not ' || content[:60]
    end as problem
from picked;
