-- Those of the tables $1 on which this session holds no lock.
SELECT unnest($1::oid[]) EXCEPT SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'
