-- The relations that a bare name finds under the role's own search path. The caller pins the path again.
SET search_path TO DEFAULT;
SELECT c.oid FROM pg_catalog.pg_class c WHERE pg_catalog.pg_table_is_visible(c.oid)
