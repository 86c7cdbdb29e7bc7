SELECT count(*) AS made, count(m.oid) AS present, has_table_privilege('pg_largeobject', 'SELECT') AS pages_readable
FROM longhaul.LargeObject
LEFT JOIN pg_largeobject_metadata m ON m.oid = ObjectID
