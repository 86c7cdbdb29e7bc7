-- The columns of the tables $1, in order, with what masking and joining them takes.
WITH RECURSIVE domain (type, base, modifier) AS (
    SELECT oid, typbasetype, typtypmod FROM pg_type WHERE typtype = 'd'
    UNION ALL
    SELECT d.type, t.typbasetype, greatest(d.modifier, t.typtypmod)
    FROM domain d JOIN pg_type t ON t.oid = d.base AND t.typtype = 'd'
),
resolved AS MATERIALIZED (
    SELECT * FROM domain WHERE (SELECT typtype FROM pg_type WHERE oid = base) <> 'd'
)
SELECT attrelid AS relation, attname AS name, format_type(atttypid, atttypmod) AS type,
       coalesce(base, atttypid) AS base, greatest(atttypmod, modifier) AS modifier,
       (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = attcollation)
           AS collation,
       CASE WHEN attgenerated <> ''
            THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum)
       END AS generation,
       -- Each column of a partition key is an internal part of its table.
       EXISTS (SELECT FROM pg_depend
               WHERE classid = 'pg_class'::regclass AND objid = attrelid AND objsubid = attnum
                 AND refobjid = attrelid AND refobjsubid = 0 AND deptype = 'i' OFFSET 0) AS partitions,
       format_type(coalesce(base, atttypid), -1) ~ '^reg[a-z]+(\[\])?$' AS names_objects
FROM pg_attribute
LEFT JOIN resolved ON type = atttypid
WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped
ORDER BY attrelid, attnum
