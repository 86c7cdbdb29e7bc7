-- Values that name other objects, among them a view that is finished only after the rows, a function
-- with overloads, and a table that is gone.
CREATE TABLE target (id int PRIMARY KEY);
CREATE VIEW late_view AS SELECT id FROM target GROUP BY id;
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql RETURN 1;
CREATE FUNCTION f(text) RETURNS int LANGUAGE sql RETURN 1;
CREATE COLLATION plain FROM "C";
CREATE TABLE watched (relation regclass PRIMARY KEY, handler regprocedure, sorting regcollation);
INSERT INTO watched VALUES ('target', 'f(int)', 'plain'), ('late_view', 'f(text)', '"C"'), (4000000000, '-', '-');
