-- From format 1 of the schema longhaul to format 2.
UPDATE longhaul.Format SET Version = 2;

ALTER TABLE longhaul.Run
    ADD LoadName text NOT NULL DEFAULT '', -- of the plan or the load configuration that it runs,
    ADD Loads    jsonb;                    -- and its load objects

-- One source table may go to several places, each in a run of its own.
ALTER TABLE longhaul.RunTable
    ADD Redirected boolean NOT NULL DEFAULT false, -- its load object gives it another name,
    ADD Routed     boolean NOT NULL DEFAULT false, -- which the rest of its partition tree has too
    ADD Transform  text NOT NULL DEFAULT '',       -- what was dropped from its rows and computed for them
    ADD Version    uuid NOT NULL DEFAULT gen_random_uuid(), -- new whenever rows are removed from it, or repaired
    ADD Basis      text,                           -- see managed/basis.h
    DROP CONSTRAINT runtable_schemaname_tablename_key,
    ADD UNIQUE (SchemaName, TableName, Destination);

CREATE TABLE longhaul.ExecutionPlan (
    PlanName     text PRIMARY KEY,
    CreatedAt    timestamptz NOT NULL DEFAULT now(),
    Patterns     jsonb NOT NULL DEFAULT '{}', -- all those of each load configuration that it has objects from
    LastSnapshot timestamptz, -- NULL until a run of it has begun to load
    LastRunAt    timestamptz,
    LastOutcome  text CHECK (LastOutcome IN ('unfinished', 'complete', 'incomplete', 'refused')),
    LastMessage  text
);

CREATE TABLE longhaul.ExecutionPlan_LoadObject (
    PlanName      text REFERENCES longhaul.ExecutionPlan ON DELETE CASCADE,
    TablePattern  text,
    Position      int NOT NULL,
    Configuration text, -- the name of the load configuration that it came from
    LikePattern   text, -- the pattern there whose definition it has, if that is not its own
    IntoTable     text,
    Layer         text,
    Dataflow      text,
    Type          text,
    Part          text,
    AfterTables   jsonb NOT NULL,
    DropColumns   jsonb NOT NULL,
    SetColumns    jsonb NOT NULL,
    OnError       text NOT NULL CHECK (OnError IN ('continue', 'abort')),
    LastTables    jsonb, -- what it matched in its last run, and how each fared
    PRIMARY KEY (PlanName, TablePattern)
);
