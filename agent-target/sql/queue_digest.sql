-- The digest of the rows of the tables $1 that were read and not loaded.
SELECT count(*) AS rows, mod(mod(sum(HashLow), modulus) + modulus, modulus) AS low,
       mod(mod(sum(HashHigh), modulus) + modulus, modulus) AS high
FROM longhaul.ReplQueue, (VALUES (18446744073709551616)) AS m (modulus)
WHERE TableID = ANY ($1::int[]) AND (NOT Applied OR Outcome = 'discarded')
GROUP BY modulus
