SET default_transaction_read_only = off;
-- Rows and their bookkeeping commit together, so a crash may lose the last commits but never half of one.
-- Whatever must outlive a crash asks for a synchronous commit itself.
SET synchronous_commit = off;
-- What pg_dump's statements expect.
SET check_function_bodies = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
