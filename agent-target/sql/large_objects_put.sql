-- Writes to each of the large objects $1, at the position $2, the $4 bytes that $5 has after its first $3.
SELECT count(lo_put(object, start, substr($5::bytea, skipped + 1, size)))
FROM unnest($1::oid[], $2::int8[], $3::int[], $4::int[]) AS span (object, start, skipped, size)
