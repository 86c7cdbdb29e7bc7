-- Needs PostgreSQL 18. Rows break constraints that are NOT ENFORCED, and kinds of NOT VALID ones that are new in 18.
CREATE TABLE depot (id int PRIMARY KEY);
CREATE TABLE van (depot int REFERENCES depot NOT ENFORCED, wheels int CHECK (wheels > 2) NOT ENFORCED);
INSERT INTO van VALUES (9, 1);

CREATE TABLE driver (id int, name text);
INSERT INTO driver VALUES (1, NULL), (2, 'Ada');
ALTER TABLE driver ADD CONSTRAINT named NOT NULL name NOT VALID;

CREATE TABLE trip (id int, depot int, note text) PARTITION BY RANGE (id);
CREATE TABLE trip_early PARTITION OF trip FOR VALUES FROM (0) TO (10);
CREATE TABLE trip_late PARTITION OF trip DEFAULT;
INSERT INTO trip VALUES (1, 9, NULL), (20, NULL, 'late');
ALTER TABLE trip ADD FOREIGN KEY (depot) REFERENCES depot NOT VALID, ADD NOT NULL note NOT VALID;
