-- For a role with grants on the objects themselves. Each OFFSET keeps the calls in order.
SELECT start, lo_get(m.oid, start, 262144)
FROM (SELECT lo_open(m.oid, x'40000'::int) OFFSET 0) AS opened (descriptor),
     LATERAL (SELECT lo_lseek64(descriptor, 0, 2) OFFSET 0) AS measured (size),
     LATERAL (SELECT size + lo_close(descriptor) OFFSET 0) AS closed (length),
     generate_series(0, length - 1, 262144) AS start
