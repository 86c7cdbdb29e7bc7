-- The places among $1 of the tables that do not exist.
SELECT place FROM unnest($1::text[]) WITH ORDINALITY AS named (name, place) WHERE to_regclass(name) IS NULL ORDER BY place
