-- The sequences that this role may read, with each column that owns one or draws from it. A partition has its root's.
WITH drawing (sequence, relation, attnum) AS (
    SELECT objid, refobjid, refobjsubid FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
    UNION
    SELECT refobjid, adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
    WHERE refclassid = 'pg_class'::regclass
)
SELECT DISTINCT sn.nspname AS schema, s.relname AS name, tn.nspname AS table_schema, t.relname AS table_name,
       attname AS column_name
FROM drawing d
JOIN pg_class s ON s.oid = sequence AND s.relkind = 'S'
JOIN pg_namespace sn ON sn.oid = s.relnamespace
JOIN pg_attribute a ON attrelid = relation AND a.attnum = d.attnum
JOIN pg_class t ON t.oid = ANY (ARRAY(SELECT relation UNION SELECT relid FROM pg_partition_tree(relation)))
JOIN pg_namespace tn ON tn.oid = t.relnamespace
WHERE has_table_privilege(s.oid, 'SELECT') AND has_schema_privilege(sn.oid, 'USAGE')
