-- Format 1 of the schema longhaul, to which ledger_upgrade_2.sql adds. Every table has a primary key, so that it can
-- be updated under a publication.
CREATE TABLE longhaul.Format (Version int PRIMARY KEY);
INSERT INTO longhaul.Format VALUES (1);

CREATE TABLE longhaul.ReplProperties (PropertyName text PRIMARY KEY, PropertyValue text);

CREATE TABLE longhaul.Run (
    RunID        int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    Address      text NOT NULL,
    Export       text NOT NULL,
    DatabaseID   text NOT NULL,
    Tables       text[] NOT NULL,
    Excludes     text[] NOT NULL,
    NoOwner      boolean NOT NULL,
    State        text NOT NULL CHECK (State IN ('LOADING', 'FINISHING', 'DROPPING', 'ENDED', 'SUPERSEDED')),
    HasEnded     boolean NOT NULL DEFAULT false, -- at some time since it began or was refreshed
    Lease        text NOT NULL,
    Reconciled   boolean NOT NULL DEFAULT false, -- all its ranges hold under that lease
    SnapshotTime timestamptz NOT NULL,
    SearchPath   text NOT NULL, -- this and the next are the source's, for the sake of its functions
    TimeZone     text NOT NULL
);

CREATE TABLE longhaul.RunTable (
    TableID     int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    RunID       int NOT NULL REFERENCES longhaul.Run ON DELETE CASCADE,
    Kind        int NOT NULL,     -- Table.Kind of longhaul.proto
    SchemaName  text NOT NULL,
    TableName   text NOT NULL,
    Destination text NOT NULL,    -- the table that its rows are copied into, as SQL
    Scope       text NOT NULL,    -- what follows FROM to select those rows
    Columns     text NOT NULL,    -- as SQL
    AsText      boolean NOT NULL, -- the COPY format that its rows travel and are hashed in
    Readback    text NOT NULL,    -- a COPY that gives the loaded rows as the source sent them, or ''
    SizeBytes   bigint NOT NULL,
    MustEmpty   boolean NOT NULL,
    RowsToEmpty bigint NOT NULL,  -- then, how many of Longhaul's it holds
    MayReplace  boolean NOT NULL, -- the user has allowed replacing rows that Longhaul did not load
    State       text NOT NULL CHECK (State IN ('IN PROCESS', 'COMPLETED', 'FAILED')),
    RowsLoaded  bigint NOT NULL,
    RangesLeft  int NOT NULL,
    Analyzed    boolean NOT NULL,
    Share       float8 NOT NULL DEFAULT 0, -- how much of it is done, from 0 to 1
    StartedAt   timestamptz,               -- its first and its latest checkpoint's transactions
    UpdatedAt   timestamptz,
    UNIQUE (SchemaName, TableName)
);

-- Only a write to a range's rows may update it here: the xmin of this row is newer than that of any of them.
CREATE TABLE longhaul.RunRange (
    TableID    int REFERENCES longhaul.RunTable ON DELETE CASCADE,
    FirstPage  bigint,
    EndPage    bigint NOT NULL, -- 0 for the last, which is open
    RowidCache text NOT NULL DEFAULT '',
    RowsRead   bigint NOT NULL DEFAULT 0,
    RowsLoaded bigint NOT NULL DEFAULT 0,
    RowsQueued bigint NOT NULL DEFAULT 0,
    DigestLow  bigint NOT NULL DEFAULT 0,
    DigestHigh bigint NOT NULL DEFAULT 0,
    Done       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (TableID, FirstPage),
    CHECK (RowsRead = RowsLoaded + RowsQueued)
);

CREATE TABLE longhaul.ReplControl (
    GroupID  text NOT NULL,
    CodeID   text NOT NULL,
    CodeVal1 text NOT NULL,
    CodeVal2 text NOT NULL,
    CodeVal3 text NOT NULL,
    TableID  int PRIMARY KEY REFERENCES longhaul.RunTable ON DELETE CASCADE
);

CREATE TABLE longhaul.ReplQueue (
    Sequence   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    SrcDB      text NOT NULL,
    SrcTable   text NOT NULL,
    SrcRecord  text NOT NULL,
    SrcTransID bigint NOT NULL DEFAULT 0,
    EventType  text NOT NULL DEFAULT 'W',
    EventDate  date NOT NULL DEFAULT (now() AT TIME ZONE 'UTC')::date,
    EventTime  time(0) NOT NULL DEFAULT date_trunc('second', now() AT TIME ZONE 'UTC')::time,
    Applied    boolean NOT NULL DEFAULT false,
    Outcome    text CHECK (Outcome IN ('loaded', 'discarded', 'superseded', 'gone')),
    Waived     boolean NOT NULL DEFAULT false, -- it had been discarded when it was superseded
    RowKey     jsonb,
    RowData    jsonb NOT NULL,
    SQLState   text NOT NULL,
    Message    text NOT NULL,
    Detail     text,
    TableID    int NOT NULL REFERENCES longhaul.RunTable ON DELETE CASCADE,
    FirstPage  bigint NOT NULL,
    HashLow    bigint NOT NULL,
    HashHigh   bigint NOT NULL
);
CREATE INDEX ON longhaul.ReplQueue (TableID, Sequence);
CREATE INDEX ON longhaul.ReplQueue (TableID, HashLow) WHERE Outcome = 'superseded';

CREATE TABLE longhaul.SchemaStep (
    RunID          int REFERENCES longhaul.Run ON DELETE CASCADE,
    StepNo         int,
    Kind           int NOT NULL, -- this and the following are Step's fields in longhaul.proto
    Title          text NOT NULL,
    Statement      text NOT NULL,
    ObjectType     text NOT NULL,
    ObjectIdentity text NOT NULL,
    PartOf         int NOT NULL,
    SchemaName     text,
    TableName      text,
    ConstraintName text NOT NULL,
    State          text NOT NULL CHECK (State IN ('PENDING', 'DONE', 'SKIPPED')),
    PRIMARY KEY (RunID, StepNo)
);

-- What was dropped or disabled for a load, and has not come back whole yet.
CREATE TABLE longhaul.Suspended (
    Object     text PRIMARY KEY,
    Stage      int NOT NULL,     -- lower ones are restored first
    Restored   boolean NOT NULL, -- it is back, but NOT VALID
    Restore    text NOT NULL,
    Validation text,
    Reads      text[],           -- the tables that those two read
    Examples   text              -- a query for rows that break it
);

-- How the process that works on a run is doing. Nothing depends on it but what people see.
CREATE TABLE longhaul.Progress (
    RunID       int PRIMARY KEY REFERENCES longhaul.Run ON DELETE CASCADE,
    UpdatedAt   timestamptz NOT NULL,
    Stage       text NOT NULL,
    WireBytes   bigint NOT NULL, -- over all processes of the run
    WireRate    float8 NOT NULL, -- this and the next are per second
    RowRate     float8 NOT NULL,
    SecondsLeft float8,
    Bottleneck  text,
    LinkDown    boolean NOT NULL,
    LimitRate   bigint NOT NULL  -- bytes a second, or 0
);

-- Rows that a repair has fetched and not yet applied, packed as they came.
CREATE UNLOGGED TABLE longhaul.Stage (TableID int, BatchNo bigint, Packed bytea NOT NULL, PRIMARY KEY (TableID, BatchNo));

-- The large objects that Longhaul made, and from which source.
CREATE TABLE longhaul.LargeObject (ObjectID oid PRIMARY KEY, DatabaseID text NOT NULL);
