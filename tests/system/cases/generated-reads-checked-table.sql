-- A generated column reads a table that must itself wait for a third. Computed too early, it is NULL and no error.
CREATE TABLE c_currency (code text PRIMARY KEY);
INSERT INTO c_currency SELECT 'c' || g FROM generate_series(1, 3000) g;
CREATE FUNCTION is_currency(c text) RETURNS boolean LANGUAGE sql STABLE AS
    'SELECT EXISTS (SELECT FROM public.c_currency WHERE code = c)';
CREATE TABLE b_rate (code text PRIMARY KEY CHECK (is_currency(code)), rate int);
INSERT INTO b_rate SELECT 'c' || g, g FROM generate_series(1, 3000) g;
CREATE FUNCTION rate_of(c text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN RETURN (SELECT rate FROM public.b_rate WHERE code = c); END';
CREATE TABLE a_price (code text, rate int GENERATED ALWAYS AS (rate_of(code)) STORED);
INSERT INTO a_price VALUES ('c1'), ('c3000');
