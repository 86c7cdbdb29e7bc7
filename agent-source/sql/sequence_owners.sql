SELECT objid AS sequence, refobjid AS relation, attname AS name
FROM pg_depend
JOIN pg_sequence ON seqrelid = objid
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
