-- CREATE TABLE parses the body of an SQL function in a generated column or a partition key, so it needs the
-- search path, and a table that no recorded dependency puts first.
CREATE TABLE z_rate (code text PRIMARY KEY, rate int);
INSERT INTO z_rate VALUES ('a', 1), ('b', 2);
CREATE FUNCTION rate_of(c text) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT rate FROM z_rate WHERE code = c';
CREATE TABLE a_price (code text, rate int GENERATED ALWAYS AS (rate_of(code)) STORED);
INSERT INTO a_price VALUES ('a'), ('b');
