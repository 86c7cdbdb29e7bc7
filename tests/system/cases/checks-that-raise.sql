-- Checks whose functions raise an error until another checked table is loaded, a check that holds only while its row
-- is being inserted, and a materialized view whose owner is subject to row security.
CREATE TABLE z_country (n int PRIMARY KEY);
INSERT INTO z_country VALUES (1);
CREATE FUNCTION is_country(i int) RETURNS boolean LANGUAGE plpgsql STABLE AS
    'BEGIN IF i NOT IN (TABLE z_country) THEN RAISE ''no country %'', i; END IF; RETURN true; END';
CREATE TABLE y_city (n int CHECK (is_country(n)));
INSERT INTO y_city VALUES (1);
CREATE FUNCTION is_city(i int) RETURNS boolean LANGUAGE plpgsql STABLE AS
    'BEGIN SELECT n INTO STRICT i FROM y_city WHERE n = i; RETURN true; END';
CREATE TABLE a_street (n int CHECK (is_city(n)));
INSERT INTO a_street VALUES (1);

CREATE TABLE seat (n int);
CREATE FUNCTION is_free(int) RETURNS boolean LANGUAGE sql AS 'SELECT $1 NOT IN (TABLE public.seat)';
ALTER TABLE seat ADD CHECK (is_free(n));
INSERT INTO seat VALUES (1), (2);

CREATE POLICY low ON seat USING (n < 2);
ALTER TABLE seat ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON seat TO lobj_owner;
CREATE MATERIALIZED VIEW low_seats AS TABLE seat;
ALTER MATERIALIZED VIEW low_seats OWNER TO lobj_owner;
REFRESH MATERIALIZED VIEW low_seats;
