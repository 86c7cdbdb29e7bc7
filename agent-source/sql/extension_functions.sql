SELECT DISTINCT refobjid AS extension, proname AS name
FROM pg_depend
JOIN pg_proc p ON p.oid = objid
WHERE classid = 'pg_proc'::regclass AND deptype = 'e'
