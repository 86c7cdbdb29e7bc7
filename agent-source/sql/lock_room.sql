-- The lock table is sized for two holders of each of `slots` objects. The lease and pg_dump are two, so $1 tables
-- fit if a tenth is left over for the database's own work.
SELECT 2 * $1::int8 + held <= 1.8 * per_process * processes AS enough,
       ceil((2 * $1::int8 + held) / 1.5 / processes) AS suggestion
FROM (SELECT current_setting('max_locks_per_transaction')::int8 AS per_process,
             current_setting('max_connections')::int8 + current_setting('max_prepared_transactions')::int8 AS processes,
             (SELECT count(*) FROM pg_locks WHERE NOT fastpath) AS held) AS room
