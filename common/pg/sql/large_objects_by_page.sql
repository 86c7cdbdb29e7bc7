-- For a role that may read pg_largeobject, which does not let it call lo_get.
SELECT pageno::int8 * (current_setting('block_size')::int / 4), data
FROM pg_largeobject
WHERE loid = m.oid
ORDER BY pageno
