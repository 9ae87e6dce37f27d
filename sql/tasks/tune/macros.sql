-- What several of tune's steps share.
-- Output: macros

-- A validation user's id, without the marks of evaluate/copies.sql and evaluate/visit_cases.sql.
create macro person_of(id) as regexp_replace(id, '^[0-4]:|@[0-9]+$', '', 'g');
