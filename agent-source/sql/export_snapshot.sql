-- The search path is one under which the bodies of the database's functions, and of its extensions', find their names.
SELECT pg_export_snapshot() AS id, to_json(statement_timestamp()) #>> '{}' AS time,
       concat_ws(', ', 'pg_catalog', (SELECT nullif(reset_val, '') FROM pg_settings WHERE name = 'search_path'),
                 (SELECT string_agg(DISTINCT extnamespace::regnamespace::text, ', ') FROM pg_extension)) AS search_path,
       (SELECT reset_val FROM pg_settings WHERE name = 'TimeZone') AS time_zone
