-- How to read and load each of the tables $1.
WITH user_code AS (
    -- Constraints and generated columns that call a function which is not in C, and so may well read tables.
    SELECT d.classid, d.objid
    FROM pg_depend d
    LEFT JOIN pg_operator o ON d.refclassid = 'pg_operator'::regclass AND o.oid = d.refobjid
    JOIN pg_proc p ON p.oid = coalesce(o.oprcode::oid, d.refobjid)
    JOIN pg_language l ON l.oid = p.prolang
    WHERE d.refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass) AND d.refobjid >= 16384
      AND l.lanname NOT IN ('c', 'internal')
),
calling AS (
    SELECT conrelid AS relation, contypid AS domain
    FROM pg_constraint
    WHERE contype = 'c' AND convalidated AND oid IN (SELECT objid FROM user_code WHERE classid = 'pg_constraint'::regclass)
    UNION ALL
    SELECT attrelid, 0
    FROM pg_attribute
    JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum
    WHERE attgenerated <> ''
      AND EXISTS (SELECT FROM user_code
                  WHERE (classid, objid) IN (('pg_attrdef'::regclass, d.oid), ('pg_class'::regclass, attrelid)))
),
-- The hash of an enum is that of its OID. Any type of the user's, or any expression, may hide one.
unstable_hash AS (
    SELECT partrelid
    FROM pg_partitioned_table
    WHERE partstrat = 'h'
      AND (partexprs IS NOT NULL
           OR EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
                      WHERE attrelid = partrelid AND attnum = ANY (partattrs) AND (t.oid >= 10000 OR typname ~ '^_?reg')))
)
SELECT c.oid, pg_relation_size(c.oid) / current_setting('block_size')::int AS pages,
       pg_relation_size(c.oid) + coalesce(pg_relation_size(nullif(c.reltoastrelid, 0)), 0) AS size_bytes,
       CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid END AS root,
       c.relispartition AND pg_partition_root(c.oid) IN (SELECT pg_partition_root(partrelid) FROM unstable_hash)
           AS load_through_root,
       c.oid IN (SELECT relation FROM calling) AS calls_functions,
       ARRAY(SELECT domain FROM calling WHERE domain <> 0) AS calling_domains
FROM pg_class c
WHERE c.oid = ANY ($1::oid[])
