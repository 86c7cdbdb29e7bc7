-- The indexes to drop while the tables $1 take $2 bytes each, in the columns of suspendable.sql. An index must get $3
-- bytes, and all of its rows must be among them. It must enforce nothing and compute nothing.
WITH RECURSIVE below (relation, bytes) AS (
    SELECT to_regclass(name)::oid, bytes FROM unnest($1::text[], $2::int8[]) AS t (name, bytes)
    UNION ALL
    SELECT inhrelid, 0 FROM below JOIN pg_inherits ON inhparent = relation JOIN pg_partitioned_table ON partrelid = relation
),
-- Dropping a partitioned index drops those of its partitions, which have names of their own.
member (top, index, depth) AS (
    SELECT indexrelid, indexrelid, 0
    FROM pg_index
    JOIN pg_class ON oid = indexrelid
    WHERE NOT relispartition AND indexrelid >= 16384 AND NOT indisunique AND NOT indisexclusion AND indexprs IS NULL
      AND indpred IS NULL
    UNION ALL
    SELECT top, inhrelid, depth + 1 FROM member JOIN pg_inherits ON inhparent = index
),
described AS MATERIALIZED (
    SELECT m.*, indrelid, indisclustered, c.relname, c.relkind, c.reltablespace, bytes,
           indisvalid AND (relation IS NOT NULL OR c.relkind = 'I') AND pg_has_role(c.relowner, 'USAGE')
           AND has_schema_privilege(c.relnamespace, 'CREATE')
           AND (c.reltablespace = 0 OR has_tablespace_privilege(c.reltablespace, 'CREATE'))
           AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = index AND deptype IN ('e', 'x'))
           AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = index AND deptype = 'n')
               AS droppable
    FROM member m
    JOIN pg_index ON indexrelid = index
    JOIN pg_class c ON c.oid = index
    LEFT JOIN below ON relation = indrelid
)
SELECT format('index %s', index::regclass) AS object, 50 - depth AS stage,
       CASE depth WHEN 0 THEN format('DROP INDEX %s;', index::regclass) ELSE '' END AS suspension,
       concat((SELECT format('SET LOCAL default_tablespace = %L; ', spcname) FROM pg_tablespace WHERE oid = reltablespace),
              pg_get_indexdef(index), ';',
              (SELECT string_agg(format(' ALTER INDEX %s ATTACH PARTITION %s;', index::regclass, inhrelid::regclass), '')
               FROM pg_inherits WHERE inhparent = index),
              CASE WHEN indisclustered THEN format(' ALTER TABLE %s CLUSTER ON %I;', indrelid::regclass, relname) END,
              ' COMMENT ON INDEX ' || index::regclass || ' IS ' || quote_literal(obj_description(index, 'pg_class')) || ';')
           AS restore,
       NULL AS validation, NULL AS examples, ARRAY[indrelid::regclass::text] AS reads
FROM described
WHERE top IN (SELECT top FROM described GROUP BY top HAVING bool_and(droppable) AND sum(bytes) >= ($3::int8[])[1])
ORDER BY stage DESC, object
