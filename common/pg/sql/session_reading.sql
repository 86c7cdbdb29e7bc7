SET default_transaction_read_only = on;
-- Either would return rows out of rowid order.
SET synchronize_seqscans = off;
SET max_parallel_workers_per_gather = 0;
