-- For each index that can find any row of one of the tables $1 by its columns' own equality, those columns in order.
SELECT indrelid AS relation, place, attname AS name
FROM pg_index
JOIN pg_class i ON i.oid = indexrelid AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
CROSS JOIN generate_series(0, indnkeyatts - 1) AS place
LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place] AND attcollation = indcollation[place]
                      AND (SELECT opcdefault FROM pg_opclass WHERE oid = indclass[place])
WHERE indrelid = ANY ($1::oid[]) AND indisvalid AND indpred IS NULL
ORDER BY indexrelid, place
