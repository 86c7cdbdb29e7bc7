-- Checks, domains, generated columns and index expressions call functions that use unqualified names and read
-- tables which sort later, are larger, or are themselves checked in the same way.
CREATE TABLE z_unit (unit text PRIMARY KEY, factor int);
INSERT INTO z_unit SELECT 'u' || g, g FROM generate_series(1, 20000) g;
CREATE FUNCTION factor_of(u text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN RETURN (SELECT factor FROM z_unit WHERE unit = u); END';
CREATE FUNCTION known(u text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN RETURN factor_of(u) IS NOT NULL; END';
CREATE DOMAIN unit AS text CHECK (VALUE IS NULL OR known(VALUE));
CREATE DOMAIN base_unit AS unit CHECK (VALUE LIKE 'u%');
CREATE TYPE amount AS (quantity int, unit base_unit);
CREATE OPERATOR ?? (RIGHTARG = text, FUNCTION = known);

CREATE TABLE a_check (unit text CHECK (known(unit)));
CREATE TABLE a_operator (unit text CHECK (?? unit));
CREATE TABLE a_domain (unit base_unit);
CREATE TABLE a_nested (amounts amount[]);
CREATE TABLE a_cast (unit text CHECK (unit::unit IS NOT NULL));
CREATE TABLE a_generated (unit text, factor int GENERATED ALWAYS AS (factor_of(unit)) STORED);
CREATE TABLE a_indexed (unit text);
CREATE UNIQUE INDEX ON a_indexed (coalesce(factor_of(unit), 0)) WHERE known(unit);
CREATE TABLE a_routed (unit text) PARTITION BY RANGE (factor_of(unit));
CREATE TABLE a_routed_high PARTITION OF a_routed FOR VALUES FROM (100) TO (MAXVALUE);
CREATE TABLE a_routed_rest PARTITION OF a_routed DEFAULT;
CREATE VIEW last_units AS SELECT unit FROM z_unit WHERE factor > 19990 OR factor = 1;
INSERT INTO a_check TABLE last_units;
INSERT INTO a_operator TABLE last_units;
INSERT INTO a_domain TABLE last_units;
INSERT INTO a_nested SELECT ARRAY[(1, unit)::amount] FROM last_units;
INSERT INTO a_cast TABLE last_units;
INSERT INTO a_generated TABLE last_units;
INSERT INTO a_indexed TABLE last_units;
INSERT INTO a_routed TABLE last_units;

-- Each row needs the one after it.
CREATE TABLE chain (id int PRIMARY KEY, next int);
INSERT INTO chain SELECT g, nullif(g + 1, 6) FROM generate_series(1, 5) g;
CREATE FUNCTION in_chain(n int) RETURNS boolean LANGUAGE sql STABLE AS
    'SELECT n IS NULL OR EXISTS (SELECT FROM chain WHERE id = n)';
ALTER TABLE chain ADD CHECK (in_chain(next));
