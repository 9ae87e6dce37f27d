-- How a cell of a catalogue becomes a price or a list.
-- Output: the macros that column_types.sql and the values of a typed column use

create or replace temp macro currency_pattern() as
'\pZ?([A-Z]{0,2}\p{Sc}|\b(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|SEK|NOK|DKK|PLN|kr)\b|zł|Kč)\pZ?';

create or replace temp macro without_currency(cell) as regexp_replace(cell, currency_pattern(), '');

-- A list in a cell, as JSON writes it or as Python prints it: ["a", "b"] or ['a', 'b'].
create or replace temp macro quoted_word() as '''(?:[^''\\]|\\.)*''|"(?:[^"\\]|\\.)*"';

create or replace temp macro is_list(cell) as
cell like '[%]'
and (json_valid(cell) or regexp_full_match(cell, '\[(\s*(' || quoted_word() || ')\s*,?)+\]'));

create or replace temp macro as_list(cell) as case
    when not is_list(cell) then [trim(part) for part in string_split(cell, '|')]
    when json_valid(cell) then json_extract_string(cell, '$[*]')
    else [
        regexp_replace(word[2:-2], '\\([''"\\])', '\1', 'g')
        for word in regexp_extract_all(cell, quoted_word())
    ]
end;
