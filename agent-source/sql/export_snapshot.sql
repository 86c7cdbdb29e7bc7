SELECT pg_export_snapshot() AS id, to_json(statement_timestamp()) #>> '{}' AS time, reset_val AS search_path
FROM pg_settings
WHERE name = 'search_path'
