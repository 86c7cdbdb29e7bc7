-- Needs PostgreSQL 18. Virtual generated columns have no stored value, also in partitions that compute their own.
CREATE TABLE box (
    area   int GENERATED ALWAYS AS (width * height) VIRTUAL NOT NULL CHECK (area > 0),
    width  int PRIMARY KEY,
    height int,
    around int GENERATED ALWAYS AS (2 * (width + height)) STORED
);
INSERT INTO box (width, height) VALUES (1, 2), (3, 4);

CREATE TABLE reading (id int, scaled int GENERATED ALWAYS AS (id * 10)) PARTITION BY RANGE (id);
CREATE TABLE reading_low PARTITION OF reading FOR VALUES FROM (0) TO (10);
CREATE TABLE reading_high PARTITION OF reading (scaled GENERATED ALWAYS AS (id * 100)) DEFAULT;
INSERT INTO reading VALUES (1), (20);

CREATE TABLE nothing_stored (one int GENERATED ALWAYS AS (1) VIRTUAL);
INSERT INTO nothing_stored VALUES (DEFAULT), (DEFAULT);
