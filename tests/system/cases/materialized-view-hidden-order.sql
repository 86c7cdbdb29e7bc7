-- A materialized view reads another through a function, so no recorded dependency orders their refreshes.
CREATE TABLE reading (n int);
INSERT INTO reading SELECT generate_series(1, 10);
CREATE MATERIALIZED VIEW z_total AS SELECT sum(n) AS total FROM reading;
CREATE FUNCTION total() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT total FROM public.z_total';
CREATE MATERIALIZED VIEW a_doubled AS SELECT 2 * total() AS doubled;
