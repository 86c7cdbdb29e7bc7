-- What a database shares with itself, and what it shares with its standbys. A clone has neither.
SELECT database || ' started ' || pg_postmaster_start_time() AS itself,
       database || ' timeline ' || (SELECT timeline_id FROM pg_control_checkpoint()) AS lineage,
       pg_is_in_recovery() AS standby
FROM (SELECT (SELECT system_identifier FROM pg_control_system()) || '/' || oid
      FROM pg_database WHERE datname = current_database()) AS d (database)
