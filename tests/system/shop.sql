-- A database whose tables need types, functions, sequences and each other, to choose from.
CREATE SCHEMA sales;
CREATE EXTENSION citext;
CREATE TYPE state AS ENUM ('new', 'paid');
CREATE TYPE unused AS ENUM ();
CREATE FUNCTION unused() RETURNS int LANGUAGE sql RETURN 1;
CREATE FUNCTION is_positive(int) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN $1 > 0;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.touched = true; RETURN NEW; END';
CREATE DOMAIN amount AS int CHECK (is_positive(VALUE));
CREATE SEQUENCE ticket START 100;

CREATE TABLE customer (id int PRIMARY KEY, name text);
CREATE TABLE sales.orders (id serial PRIMARY KEY, customer int REFERENCES customer, amount amount, note citext,
                           ticket int DEFAULT nextval('ticket'), state state DEFAULT 'new', touched boolean);
CREATE INDEX ON sales.orders (state);
COMMENT ON TABLE sales.orders IS 'what was sold';
CREATE TABLE sales."Returns" (state state, amount amount, ticket int DEFAULT nextval('ticket'));
CREATE TABLE visit (year int PRIMARY KEY) PARTITION BY RANGE (year);
CREATE TABLE visit_old PARTITION OF visit FOR VALUES FROM (MINVALUE) TO (2000);
CREATE TABLE visit_new PARTITION OF visit DEFAULT;
CREATE VIEW sales.large AS SELECT id FROM sales.orders WHERE amount > 10;
CREATE VIEW sales.buyers AS SELECT name FROM sales.orders JOIN customer ON customer.id = orders.customer;

INSERT INTO customer VALUES (1, 'Ada'), (2, 'Bo');
INSERT INTO sales.orders (customer, amount) VALUES (1, 5), (1, 50), (2, 500);
INSERT INTO sales."Returns" VALUES ('paid', 5, 100);
INSERT INTO visit VALUES (1999), (2020);
CREATE TRIGGER touch BEFORE INSERT ON sales.orders FOR EACH ROW EXECUTE FUNCTION touch();
SELECT lo_from_bytea(1001, 'a receipt');
