-- A shop whose export is the tables orders, line and event_open. All else has "hush" in its name or its value.
CREATE SCHEMA shop;
CREATE TYPE hush_grade AS ENUM ('hush label');
CREATE TABLE hush_pay (id serial PRIMARY KEY, hush_column text DEFAULT 'hush default', grade hush_grade, scan oid);
COMMENT ON TABLE hush_pay IS 'hush comment';
INSERT INTO hush_pay VALUES (1, 'hush value', 'hush label', lo_from_bytea(0, 'hush scan'));
SELECT lo_from_bytea(0, 'hush loose object');

CREATE TABLE shop.orders (id int PRIMARY KEY, clerk int CONSTRAINT hush_key REFERENCES hush_pay, receipt oid);
CREATE TABLE shop.line (id int REFERENCES shop.orders);
INSERT INTO shop.orders VALUES (1, 1, lo_from_bytea(0, 'shown'));
INSERT INTO shop.line VALUES (1);
CREATE POLICY hush_policy ON shop.orders USING (clerk IN (SELECT id FROM hush_pay));
CREATE RULE hush_rule AS ON DELETE TO shop.line DO ALSO DELETE FROM hush_pay;

CREATE TABLE shop.event (id int, kind int) PARTITION BY LIST (kind);
CREATE TABLE shop.event_open PARTITION OF shop.event FOR VALUES IN (1);
CREATE TABLE shop.event_hush PARTITION OF shop.event FOR VALUES IN (2);
CREATE INDEX ON shop.event (id);
INSERT INTO shop.event VALUES (1, 1), (2, 2);

CREATE VIEW shop.hush_view AS SELECT hush_column FROM shop.orders JOIN hush_pay USING (id);
CREATE VIEW shop.hush_view_of_view AS TABLE shop.hush_view;
CREATE MATERIALIZED VIEW shop.hush_totals AS TABLE hush_pay;
CREATE FUNCTION shop.hush_function() RETURNS SETOF hush_pay LANGUAGE sql AS 'TABLE public.hush_pay';
CREATE STATISTICS shop.hush_statistics ON id, hush_column FROM hush_pay;

CREATE SCHEMA hush_schema;
CREATE TABLE hush_schema.notes AS SELECT 'hush note' AS note;

CREATE FOREIGN DATA WRAPPER elsewhere;
CREATE SERVER bank FOREIGN DATA WRAPPER elsewhere;
CREATE USER MAPPING FOR PUBLIC SERVER bank OPTIONS (password 'hush password');
