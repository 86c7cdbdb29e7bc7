-- How to read and load each of the tables $1.
WITH user_code AS (
    -- Constraints, generated columns and partition keys that call a function which is not in C, and so may well read tables.
    SELECT d.classid, d.objid
    FROM pg_depend d
    LEFT JOIN pg_operator o ON d.refclassid = 'pg_operator'::regclass AND o.oid = d.refobjid
    JOIN pg_proc p ON p.oid = coalesce(o.oprcode::oid, d.refobjid)
    JOIN pg_language l ON l.oid = p.prolang
    WHERE d.refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass) AND d.refobjid >= 16384
      AND l.lanname NOT IN ('c', 'internal')
),
calling_domain (domain) AS (
    SELECT contypid FROM pg_constraint
    WHERE contypid <> 0 AND oid IN (SELECT objid FROM user_code WHERE classid = 'pg_constraint'::regclass)
),
checking (relation) AS (
    SELECT conrelid
    FROM pg_constraint
    WHERE contype = 'c' AND convalidated
      AND oid IN (SELECT objid FROM user_code WHERE classid = 'pg_constraint'::regclass
                  UNION ALL
                  SELECT objid FROM pg_depend
                  WHERE classid = 'pg_constraint'::regclass AND refclassid = 'pg_type'::regclass AND refobjid IN (TABLE calling_domain))
),
generating (relation) AS (
    SELECT attrelid
    FROM pg_attribute
    JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum
    WHERE attgenerated <> ''
      AND EXISTS (SELECT FROM user_code
                  WHERE (classid, objid) IN (('pg_attrdef'::regclass, d.oid), ('pg_class'::regclass, attrelid)))
),
routing (root) AS (
    SELECT pg_partition_root(partrelid) FROM pg_partitioned_table
    WHERE partrelid IN (SELECT objid FROM user_code WHERE classid = 'pg_class'::regclass)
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
       c.oid IN (TABLE checking) OR c.relispartition AND pg_partition_root(c.oid) IN (TABLE routing) AS calls_functions,
       c.oid IN (TABLE generating) AS generates_with_functions, ARRAY(TABLE calling_domain) AS calling_domains,
       (SELECT quote_ident(extname) FROM pg_extension WHERE c.oid = ANY (extconfig) LIMIT 1) AS extension
FROM pg_class c
WHERE c.oid = ANY ($1::oid[])
