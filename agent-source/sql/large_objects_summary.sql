SELECT CASE WHEN EXISTS (SELECT FROM {objects} AS served)
            THEN pg_relation_size('pg_largeobject') + pg_relation_size('pg_largeobject_metadata') END AS size_bytes,
       has_table_privilege('pg_largeobject', 'SELECT') AS pages_readable
