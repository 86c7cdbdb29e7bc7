-- A target as format 1 of the schema longhaul left it: one row of parent is queued, and child's key is NOT VALID.
SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA longhaul;
CREATE TABLE longhaul.format (
    version integer NOT NULL
);
CREATE TABLE longhaul.largeobject (
    objectid oid NOT NULL,
    databaseid text NOT NULL
);
CREATE TABLE longhaul.progress (
    runid integer NOT NULL,
    updatedat timestamp with time zone NOT NULL,
    stage text NOT NULL,
    wirebytes bigint NOT NULL,
    wirerate double precision NOT NULL,
    rowrate double precision NOT NULL,
    secondsleft double precision,
    bottleneck text,
    linkdown boolean NOT NULL,
    limitrate bigint NOT NULL
);
CREATE TABLE longhaul.replcontrol (
    groupid text NOT NULL,
    codeid text NOT NULL,
    codeval1 text NOT NULL,
    codeval2 text NOT NULL,
    codeval3 text NOT NULL,
    tableid integer NOT NULL
);
CREATE TABLE longhaul.replproperties (
    propertyname text NOT NULL,
    propertyvalue text
);
CREATE TABLE longhaul.replqueue (
    sequence bigint NOT NULL,
    srcdb text NOT NULL,
    srctable text NOT NULL,
    srcrecord text NOT NULL,
    srctransid bigint DEFAULT 0 NOT NULL,
    eventtype text DEFAULT 'W'::text NOT NULL,
    eventdate date DEFAULT ((now() AT TIME ZONE 'UTC'::text))::date NOT NULL,
    eventtime time(0) without time zone DEFAULT (date_trunc('second'::text, (now() AT TIME ZONE 'UTC'::text)))::time without time zone NOT NULL,
    applied boolean DEFAULT false NOT NULL,
    outcome text,
    waived boolean DEFAULT false NOT NULL,
    rowkey jsonb,
    rowdata jsonb NOT NULL,
    sqlstate text NOT NULL,
    message text NOT NULL,
    detail text,
    tableid integer NOT NULL,
    firstpage bigint NOT NULL,
    hashlow bigint NOT NULL,
    hashhigh bigint NOT NULL,
    CONSTRAINT replqueue_outcome_check CHECK ((outcome = ANY (ARRAY['loaded'::text, 'discarded'::text, 'superseded'::text, 'gone'::text])))
);
ALTER TABLE longhaul.replqueue ALTER COLUMN sequence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME longhaul.replqueue_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE longhaul.run (
    runid integer NOT NULL,
    address text NOT NULL,
    export text NOT NULL,
    databaseid text NOT NULL,
    tables text[] NOT NULL,
    excludes text[] NOT NULL,
    noowner boolean NOT NULL,
    state text NOT NULL,
    hasended boolean DEFAULT false NOT NULL,
    lease text NOT NULL,
    reconciled boolean DEFAULT false NOT NULL,
    snapshottime timestamp with time zone NOT NULL,
    searchpath text NOT NULL,
    timezone text NOT NULL,
    CONSTRAINT run_state_check CHECK ((state = ANY (ARRAY['LOADING'::text, 'FINISHING'::text, 'DROPPING'::text, 'ENDED'::text, 'SUPERSEDED'::text])))
);
ALTER TABLE longhaul.run ALTER COLUMN runid ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME longhaul.run_runid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE longhaul.runrange (
    tableid integer NOT NULL,
    firstpage bigint NOT NULL,
    endpage bigint NOT NULL,
    rowidcache text DEFAULT ''::text NOT NULL,
    rowsread bigint DEFAULT 0 NOT NULL,
    rowsloaded bigint DEFAULT 0 NOT NULL,
    rowsqueued bigint DEFAULT 0 NOT NULL,
    digestlow bigint DEFAULT 0 NOT NULL,
    digesthigh bigint DEFAULT 0 NOT NULL,
    done boolean DEFAULT false NOT NULL,
    CONSTRAINT runrange_check CHECK ((rowsread = (rowsloaded + rowsqueued)))
);
CREATE TABLE longhaul.runtable (
    tableid integer NOT NULL,
    runid integer NOT NULL,
    kind integer NOT NULL,
    schemaname text NOT NULL,
    tablename text NOT NULL,
    destination text NOT NULL,
    scope text NOT NULL,
    columns text NOT NULL,
    astext boolean NOT NULL,
    readback text NOT NULL,
    sizebytes bigint NOT NULL,
    mustempty boolean NOT NULL,
    rowstoempty bigint NOT NULL,
    mayreplace boolean NOT NULL,
    state text NOT NULL,
    rowsloaded bigint NOT NULL,
    rangesleft integer NOT NULL,
    analyzed boolean NOT NULL,
    share double precision DEFAULT 0 NOT NULL,
    startedat timestamp with time zone,
    updatedat timestamp with time zone,
    CONSTRAINT runtable_state_check CHECK ((state = ANY (ARRAY['IN PROCESS'::text, 'COMPLETED'::text, 'FAILED'::text])))
);
ALTER TABLE longhaul.runtable ALTER COLUMN tableid ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME longhaul.runtable_tableid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE longhaul.schemastep (
    runid integer NOT NULL,
    stepno integer NOT NULL,
    kind integer NOT NULL,
    title text NOT NULL,
    statement text NOT NULL,
    objecttype text NOT NULL,
    objectidentity text NOT NULL,
    partof integer NOT NULL,
    schemaname text,
    tablename text,
    constraintname text NOT NULL,
    state text NOT NULL,
    CONSTRAINT schemastep_state_check CHECK ((state = ANY (ARRAY['PENDING'::text, 'DONE'::text, 'SKIPPED'::text])))
);
CREATE UNLOGGED TABLE longhaul.stage (
    tableid integer NOT NULL,
    batchno bigint NOT NULL,
    packed bytea NOT NULL
);
CREATE TABLE longhaul.suspended (
    object text NOT NULL,
    stage integer NOT NULL,
    restored boolean NOT NULL,
    restore text NOT NULL,
    validation text,
    reads text[],
    examples text
);
CREATE TABLE public.child (
    id integer
);
CREATE TABLE public.parent (
    id integer NOT NULL,
    CONSTRAINT small CHECK ((id < 5))
);
CREATE TABLE public.tree (
    id integer
);
COPY longhaul.format (version) FROM stdin;
1
\.
COPY longhaul.largeobject (objectid, databaseid) FROM stdin;
\.
COPY longhaul.progress (runid, updatedat, stage, wirebytes, wirerate, rowrate, secondsleft, bottleneck, linkdown, limitrate) FROM stdin;
\.
COPY longhaul.replcontrol (groupid, codeid, codeval1, codeval2, codeval3, tableid) FROM stdin;
BULKCOPY	old.public.child	COMPLETED	2027-01-02-12:09:56	Count=2;RowidCache=(0,1) (0,2)	1
BULKCOPY	old.public.leaf	COMPLETED	2027-01-02-12:09:56	Count=1;RowidCache=(0,1)	2
BULKCOPY	old.public.parent	COMPLETED	2027-01-02-12:09:56	Count=4;RowidCache=(0,3) (0,4) (0,5)	3
\.
COPY longhaul.replproperties (propertyname, propertyvalue) FROM stdin;
BULK_MAX_CACHE	3
\.
COPY longhaul.replqueue (sequence, srcdb, srctable, srcrecord, srctransid, eventtype, eventdate, eventtime, applied, outcome, waived, rowkey, rowdata, sqlstate, message, detail, tableid, firstpage, hashlow, hashhigh) FROM stdin;
1	old	public.parent	(0,5)	0	W	2027-01-02	12:09:56	f	\N	f	{"id": "5"}	{"id": "5"}	23514	new row for relation "parent" violates check constraint "small"	Failing row contains (5).	3	0	913325140254663372	-6570558828492632267
\.
COPY longhaul.run (runid, address, export, databaseid, tables, excludes, noowner, state, hasended, lease, reconciled, snapshottime, searchpath, timezone) FROM stdin;
1	db.example.org:7543	old	7726180243308439612/16919/old	{}	{}	f	ENDED	t	f5254cc81e02d9baaffc9463b3ce3502	t	2027-01-02 12:09:56.525856+00	pg_catalog, "$user", public, pg_catalog	Etc/UTC
\.
COPY longhaul.runrange (tableid, firstpage, endpage, rowidcache, rowsread, rowsloaded, rowsqueued, digestlow, digesthigh, done) FROM stdin;
1	0	0	(0,1) (0,2)	2	2	0	6543075799301811093	-7403853545280373964	t
2	0	0	(0,1)	1	1	0	6083476684793507503	8772832817486248433	t
3	0	0	(0,3) (0,4) (0,5)	5	4	1	409500157550183909	7182559754784687584	t
4	0	0		0	0	0	0	0	t
\.
COPY longhaul.runtable (tableid, runid, kind, schemaname, tablename, destination, scope, columns, astext, readback, sizebytes, mustempty, rowstoempty, mayreplace, state, rowsloaded, rangesleft, analyzed, share, startedat, updatedat) FROM stdin;
2	1	0	public	leaf	"public"."tree"	ONLY "public"."tree" \n	"id"	f	COPY (SELECT "id"::integer FROM ONLY "public"."tree" \n) TO STDOUT (FORMAT binary)	8192	f	0	f	COMPLETED	1	0	f	1	2027-01-02 12:09:56.704953+00	2027-01-02 12:09:56.70561+00
4	1	2	pg_catalog	pg_largeobject	"pg_catalog"."pg_largeobject"	ONLY "pg_catalog"."pg_largeobject" \n	"start", "data", "owner", "acl", "comment"	f	COPY (SELECT "start"::bigint, "data"::bytea, "owner"::text, "acl"::text, "comment"::text FROM ONLY "pg_catalog"."pg_largeobject" \n) TO STDOUT (FORMAT binary)	0	f	0	f	COMPLETED	0	0	f	1	2027-01-02 12:09:56.71426+00	2027-01-02 12:09:56.714644+00
1	1	0	public	child	"public"."child"	ONLY "public"."child" \n	"id"	f	COPY (SELECT "id"::integer FROM ONLY "public"."child" \n) TO STDOUT (FORMAT binary)	8192	f	0	f	COMPLETED	2	0	t	1	2027-01-02 12:09:56.70168+00	2027-01-02 12:09:56.704507+00
3	1	0	public	parent	"public"."parent"	ONLY "public"."parent" \n	"id"	f	COPY (SELECT "id"::integer FROM ONLY "public"."parent" \n) TO STDOUT (FORMAT binary)	8192	f	0	f	COMPLETED	4	0	t	1	2027-01-02 12:09:56.70582+00	2027-01-02 12:09:56.713254+00
\.
COPY longhaul.schemastep (runid, stepno, kind, title, statement, objecttype, objectidentity, partof, schemaname, tablename, constraintname, state) FROM stdin;
1	0	0	TABLE child in schema public	CREATE TABLE public.child (\n    id integer\n);\n\n\nALTER TABLE public.child OWNER TO postgres;	table	public.child	0	public	child		SKIPPED
1	1	0	TABLE tree in schema public	CREATE TABLE public.tree (\n    id integer\n)\nPARTITION BY LIST (id);\n\n\nALTER TABLE public.tree OWNER TO postgres;	table	public.tree	0	public	tree		SKIPPED
1	2	0	TABLE leaf in schema public	CREATE TABLE public.leaf (\n    id integer\n);\n\n\nALTER TABLE public.leaf OWNER TO postgres;	table	public.leaf	0	public	leaf		SKIPPED
1	3	0	TABLE parent in schema public	CREATE TABLE public.parent (\n    id integer NOT NULL\n);\n\n\nALTER TABLE public.parent OWNER TO postgres;	table	public.parent	0	public	parent		SKIPPED
1	4	0	TABLE ATTACH leaf in schema public	ALTER TABLE ONLY public.tree ATTACH PARTITION public.leaf DEFAULT;			3	public	leaf		SKIPPED
1	5	1	CONSTRAINT parent parent_pkey in schema public	ALTER TABLE ONLY public.parent\n    ADD CONSTRAINT parent_pkey PRIMARY KEY (id);	table constraint	parent_pkey on public.parent	4	public	parent		SKIPPED
\.
COPY longhaul.stage (tableid, batchno, packed) FROM stdin;
\.
COPY longhaul.suspended (object, stage, restored, restore, validation, reads, examples) FROM stdin;
foreign key child_id_fkey on public.child	100	t	ALTER TABLE public.child ADD CONSTRAINT child_id_fkey FOREIGN KEY (id) REFERENCES public.parent(id) NOT VALID; COMMENT ON CONSTRAINT child_id_fkey ON public.child IS NULL;	ALTER TABLE public.child VALIDATE CONSTRAINT child_id_fkey;	{public.child,public.parent}	SELECT DISTINCT format('(%s)=%s', 'id', ROW(c.id)) AS key FROM public.child c WHERE ROW(c.id) IS NOT NULL AND NOT EXISTS (SELECT FROM public.parent p WHERE p.id OPERATOR(pg_catalog.=) c.id)
\.
COPY public.child (id) FROM stdin;
1
5
\.
COPY public.parent (id) FROM stdin;
1
2
3
4
\.
COPY public.tree (id) FROM stdin;
7
\.
SELECT pg_catalog.setval('longhaul.replqueue_sequence_seq', 1, true);
SELECT pg_catalog.setval('longhaul.run_runid_seq', 1, true);
SELECT pg_catalog.setval('longhaul.runtable_tableid_seq', 4, true);
ALTER TABLE ONLY longhaul.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY longhaul.largeobject
    ADD CONSTRAINT largeobject_pkey PRIMARY KEY (objectid);
ALTER TABLE ONLY longhaul.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (runid);
ALTER TABLE ONLY longhaul.replcontrol
    ADD CONSTRAINT replcontrol_pkey PRIMARY KEY (tableid);
ALTER TABLE ONLY longhaul.replproperties
    ADD CONSTRAINT replproperties_pkey PRIMARY KEY (propertyname);
ALTER TABLE ONLY longhaul.replqueue
    ADD CONSTRAINT replqueue_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY longhaul.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (runid);
ALTER TABLE ONLY longhaul.runrange
    ADD CONSTRAINT runrange_pkey PRIMARY KEY (tableid, firstpage);
ALTER TABLE ONLY longhaul.runtable
    ADD CONSTRAINT runtable_pkey PRIMARY KEY (tableid);
ALTER TABLE ONLY longhaul.runtable
    ADD CONSTRAINT runtable_schemaname_tablename_key UNIQUE (schemaname, tablename);
ALTER TABLE ONLY longhaul.schemastep
    ADD CONSTRAINT schemastep_pkey PRIMARY KEY (runid, stepno);
ALTER TABLE ONLY longhaul.stage
    ADD CONSTRAINT stage_pkey PRIMARY KEY (tableid, batchno);
ALTER TABLE ONLY longhaul.suspended
    ADD CONSTRAINT suspended_pkey PRIMARY KEY (object);
ALTER TABLE ONLY public.parent
    ADD CONSTRAINT parent_pkey PRIMARY KEY (id);
CREATE INDEX replqueue_tableid_hashlow_idx ON longhaul.replqueue USING btree (tableid, hashlow) WHERE (outcome = 'superseded'::text);
CREATE INDEX replqueue_tableid_sequence_idx ON longhaul.replqueue USING btree (tableid, sequence);
ALTER TABLE ONLY longhaul.progress
    ADD CONSTRAINT progress_runid_fkey FOREIGN KEY (runid) REFERENCES longhaul.run(runid) ON DELETE CASCADE;
ALTER TABLE ONLY longhaul.replcontrol
    ADD CONSTRAINT replcontrol_tableid_fkey FOREIGN KEY (tableid) REFERENCES longhaul.runtable(tableid) ON DELETE CASCADE;
ALTER TABLE ONLY longhaul.replqueue
    ADD CONSTRAINT replqueue_tableid_fkey FOREIGN KEY (tableid) REFERENCES longhaul.runtable(tableid) ON DELETE CASCADE;
ALTER TABLE ONLY longhaul.runrange
    ADD CONSTRAINT runrange_tableid_fkey FOREIGN KEY (tableid) REFERENCES longhaul.runtable(tableid) ON DELETE CASCADE;
ALTER TABLE ONLY longhaul.runtable
    ADD CONSTRAINT runtable_runid_fkey FOREIGN KEY (runid) REFERENCES longhaul.run(runid) ON DELETE CASCADE;
ALTER TABLE ONLY longhaul.schemastep
    ADD CONSTRAINT schemastep_runid_fkey FOREIGN KEY (runid) REFERENCES longhaul.run(runid) ON DELETE CASCADE;
ALTER TABLE ONLY public.child
    ADD CONSTRAINT child_id_fkey FOREIGN KEY (id) REFERENCES public.parent(id) NOT VALID;
