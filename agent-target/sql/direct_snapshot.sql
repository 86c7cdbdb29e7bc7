-- Exports the transaction's snapshot, with the database's own settings and whether it has the schema $1.
SELECT pg_catalog.pg_export_snapshot() AS snapshot,
       pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot()) AS oldest_running,
       pg_catalog.to_char(pg_catalog.clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS time,
       pg_catalog.current_setting('search_path') AS search_path, pg_catalog.current_setting('TimeZone') AS time_zone,
       EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname OPERATOR(pg_catalog.=) $1) AS has_schema
