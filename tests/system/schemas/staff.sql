-- The tables of a reload, as both sides have them.
CREATE TABLE team (id int PRIMARY KEY, lead int, name text);
CREATE TABLE person (id int PRIMARY KEY, team int, boss int, name text);
CREATE TABLE shift (id int, person int) PARTITION BY RANGE (id);
CREATE TABLE shift_all PARTITION OF shift DEFAULT;
