-- The sessions that wait for one of this session's locks.
SELECT pid, relation::regclass AS relation
FROM pg_locks
WHERE CASE WHEN granted THEN false ELSE locktype = 'relation' AND pg_backend_pid() = ANY (pg_blocking_pids(pid)) END
ORDER BY pid
