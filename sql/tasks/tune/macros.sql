-- What several of tune's steps share.
-- Output: macros

-- A validation user's id, without the marks of evaluate/copies.sql and evaluate/visit_cases.sql.
create macro person_of(id) as regexp_replace(id, '^[0-4]:|@[0-9]+$', '', 'g');

-- One number that sorts by a score, and then by the smaller id.
create macro ordering(score, item_no) as significant(score) * (1 - 1e-15 * item_no);
