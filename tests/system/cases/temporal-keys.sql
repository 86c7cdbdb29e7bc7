-- Needs PostgreSQL 18. Keys that hold for a period, so that one id has several rows.
CREATE EXTENSION btree_gist;
CREATE TABLE tariff (id int, during daterange, price numeric, PRIMARY KEY (id, during WITHOUT OVERLAPS));
CREATE TABLE contract (
    id     int,
    tariff int,
    during daterange,
    UNIQUE (id, during WITHOUT OVERLAPS),
    FOREIGN KEY (tariff, PERIOD during) REFERENCES tariff (id, PERIOD during)
);
INSERT INTO tariff VALUES (1, '[2020-01-01,2021-01-01)', 5), (1, '[2021-01-01,)', 6);
INSERT INTO contract VALUES (1, 1, '[2020-06-01,2021-06-01)');
