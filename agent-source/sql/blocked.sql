-- The sessions that wait for a lock of this session's, or of one of the processes $1.
SELECT pid, relation::regclass AS relation
FROM pg_locks
WHERE CASE WHEN granted THEN false
           ELSE locktype = 'relation' AND pg_blocking_pids(pid) && ($1::int[] || pg_backend_pid()) END
ORDER BY pid
