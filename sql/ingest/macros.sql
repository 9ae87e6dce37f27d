-- How the text of a cell becomes a value.
-- Output: the macros that the files of sources/ and cells/ use

-- A typed value as a text file would have it. NaN is a missing value, and 7.00 the number 7.
create or replace temp macro as_text(cell) as case
    -- Not a comparison, which DuckDB may settle by Parquet's statistics, where NaN is left out.
    when typeof(cell) in ('FLOAT', 'DOUBLE') and suffix(cast(cell as varchar), 'nan') then null
    when typeof(cell) like 'DECIMAL%' then regexp_replace(cast(cell as varchar), '\.0+$', '')
    when typeof(cell) = 'BLOB'
        then coalesce(
            try(decode(cast(cast(cell as varchar) as blob))), cast(cell as varchar)
        )
    when regexp_matches(typeof(cell), '\]$|^(STRUCT|MAP)') then cast(to_json(cell) as varchar)
    when typeof(cell) = 'JSON' then json_extract_string(cast(cell as varchar), '$')
    else cast(cell as varchar)
end;

-- The lines of text files. An empty one is null.
create or replace temp macro lines_of(paths, max_line) as table (
    select
        content,
        cast(file_index as integer) as file_no
    from read_csv(
        paths,
        auto_detect = false,
        header = false,
        delim = '',
        quote = '',
        escape = '',
        new_line = '\n',
        columns = { 'content': 'varchar' },
        hive_partitioning = false,
        max_line_size = max_line,
        buffer_size = 2 * max_line
    )
);

-- A cell without its padding; null if nothing is left.
create or replace temp macro tidy(cell) as case
    when contains(cell, chr(9)) then nullif(trim(cell, concat(' ', chr(9), chr(160))), '')
    -- Plain ASCII without a space at either end, as most cells are, is not copied.
    when cell >= '!' and not suffix(cell, ' ') and strlen(cell) = length(cell) then cell
    else nullif(trim(cell), '')
end;

-- What a spreadsheet saves where a formula has failed, and Google Analytics where it has no value.
create or replace temp macro is_error(cell) as case
    when prefix(cell, '#')
        then regexp_full_match(cell, '#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)')
    when prefix(cell, '(') then cell in ('(not set)', '(not provided)', '(none)')
    else false
end;

-- An export writes ="007" so that a spreadsheet keeps the zeros.
create or replace temp macro as_id(cell) as case
    when prefix(cell, '="') and suffix(cell, '"') then nullif(cell[3:-2], '')
    when not is_error(cell) then cell
end;

create or replace temp macro is_missing(cell) as
regexp_full_match(cell, '(?i)[\s\xa0]*(na|n/a|nan|nat|null|none|\\n)?[\s\xa0]*') is not false
or is_error(cell);

create or replace temp macro is_blank(record) as
regexp_full_match(cast(record as varchar), '(NULL|[\s\xa0(),;''"])*');

-- Japanese and Chinese keyboards type full-width digits.
create or replace temp macro in_ascii(cell) as translate(cell, '０１２３４５６７８９．－', '0123456789.-');

-- 1,234 may be a thousand, unless other rows show that the comma is decimal.
create or replace temp macro as_number(cell, decimal_comma) as
coalesce(try_cast(cell as double), case
    when decimal_comma or not regexp_matches(cell, '[1-9]\d*,\d{3}\b')
        then try_cast(replace(in_ascii(trim(cell)), ',', '.') as double)
end);

-- An amount as accounts write it: (3) or 3- for -3, and thousands set apart. It takes the
-- decimal mark that other cells show; without one, 1,200 cannot be read.
create or replace temp macro ungrouped(cell, mark) as case
    when mark = ',' and regexp_full_match(cell, '-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?')
        then replace(replace(cell, '.', ''), ',', '.')
    when mark <> ',' and regexp_full_match(cell, '-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?')
        then case when mark = '.' or cell like '%,%.%' then replace(cell, ',', '') end
    else replace(regexp_replace(cell, '(\d)[\s\xa0\x{202f}''](\d{3})', '\1\2', 'g'), ',', '.')
end;

-- Under coalesce, DuckDB would work out the slow branch for every row.
create or replace temp macro as_amount(cell, mark) as case
    when mark <> ',' and try_cast(cell as double) is not null then cast(cell as double)
    else try_cast(ungrouped(
        regexp_replace(in_ascii(trim(cell)), '^\((.*)\)$|^(.+)-$|^−(.*)$', '-\1\2\3'), mark
    ) as double)
end;

create or replace temp macro finite(number) as case when isfinite(number) then number end;

-- A spreadsheet writes a long number as 9.78019E+12, and the digits are gone.
create or replace temp macro is_rounded(id) as
case when contains(id, '+') then regexp_full_match(id, '\d([.,]\d+)?[eE]\+\d\d') end;

-- Microseconds in a unit of Unix time, which may be s, ms, µs or ns.
create or replace temp macro unit_by_size(ticks) as
case
    when abs(ticks) < 1e10 then 1e6
    when abs(ticks) < 1e13 then 1e3
    when abs(ticks) < 1e16 then 1
    else 1e-3
end;

-- Without a zone there is nothing to convert, which is several times faster.
create or replace temp macro is_plain_iso(cell) as
cell like '____-__-__' or cell like '____-__-_____:__:__';

-- The year must come first and in full, or 13-02-23 would be taken for the year 13.
create or replace temp macro from_iso(cell) as
case when regexp_matches(cell, '^\d{4}[-/]') then try_cast(cell as timestamptz) end;

-- DuckDB would take UTC+05:30 for the name of a zone, and drop its minutes. Go writes +0100 CET.
create or replace temp macro offset_pattern() as
'(?i) *\(?(?:(?:utc|gmt) ?| )([-+])(\d\d?):?(\d\d)?\)?(?: [a-z]{3,5})?$';

create or replace temp macro offset_minutes(parts) as
cast(concat(parts.sign, '1') as bigint)
* (60 * cast(parts.hours as bigint) + cast(concat('0', parts.minutes) as bigint));

create or replace temp macro as_utc(clock, formats) as coalesce(
    cast(try_strptime(clock, formats) as timestamptz),
    cast(try_strptime(clock || ' UTC', formats) as timestamptz),
    from_iso(clock)
);

create or replace temp macro from_offset(cell, formats) as case
    when regexp_matches(cell, offset_pattern())
        then
            as_utc(regexp_replace(cell, offset_pattern(), ''), formats)
            - to_minutes(offset_minutes(
                regexp_extract(cell, offset_pattern(), ['sign', 'hours', 'minutes'])
            ))
end;

-- A date whose month is German, French, Spanish, Italian, Dutch or Portuguese, in English.
create or replace temp macro in_english(cell) as regexp_replace(
    regexp_replace(cell, '^(\d\d?)\. ', '\1 '),
    '[^\d\s,.:-]{3,}\.?',
    strftime(make_date(2000, list_position([
        regexp_matches(lower(strip_accents(cell)), '\b(' || name || ')')
        for name in [
            'jan|ene|gen', 'fe[bv]', 'mar|mrz|maa|mrt', 'a[pbv]r', 'ma[iyg]|mei', 'jui?n|giu',
            'jui?l|lug', 'aug|aou|ago', 'se[pt]', 'o[cktu]t', 'nov', 'd[ei][cz]'
        ]
    ], true), 1), '%b')
);

-- BST is the time of Britain and of Bangladesh.
create or replace temp macro abbreviates_zone(cell) as
regexp_matches(cell, '(?i):\d\d(\.\d+| ?[ap]m)? *[a-z]{3,5}( +\d{4})? *$')
and not regexp_matches(cell, '(?i)utc|gmt| [-+]\d');

create or replace temp macro is_unread(role, value, cell, strict_roles) as
case when list_contains(strict_roles, role) and value is null then not is_missing(cell) end;
