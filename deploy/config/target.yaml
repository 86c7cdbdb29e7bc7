# The job of longhaul-target@target.service: see longhaul-target(1). Remove the # before a key to set it.
# For another job, copy this file to NAME.yaml and start longhaul-target@NAME.

# The source agent, by a name or address that was given to "longhaul-source pair".
#from: db.example.org:7543

# The database to fill, as any libpq connection string. The agent runs as the user longhaul.
# Keep passwords in /var/lib/longhaul/.pgpass.
#db: postgresql:///shop

# The folder that "longhaul-source pair" wrote for this target.
tls: /etc/longhaul/tls/target

# Which of the source agent's exports to read, if it has several.
#export: shop

# The tables to copy and to leave out, as psql's patterns. By default, all are copied.
#table: ['public.*']
#exclude: [public.audit_log]

# In place of those, a load configuration or an execution plan says what to load: see "longhaul-target plan --help".
# Its key is load-config, with the file's path, or plan, with the plan's name.

# What a failed table stops: continue skips the tables that depend on it, and abort stops the run.
#on-error: continue

# Stop when the rejected rows of all tables together exceed this.
#max-errors: 1000

# Leave out owners and grants, as a role must that is no member of the source's owners.
#no-owner: true

# Skip and list the objects that only a superuser can create, instead of refusing the copy.
#skip-privileged: true

# Empty the tables and copy them anew at each start after a finished run, as longhaul-target@NAME.timer needs.
#refresh: true

# Allow replacing rows that Longhaul did not load.
#truncate: true

# Allow dropping and rebuilding what Longhaul created, when the source's schema has changed.
#recreate: true

# The most to send over the link. "systemctl reload longhaul-target@NAME" applies it to a running copy.
#limit-rate: 20Mbit

# How many tables, or ranges of one, to load at once.
#jobs: 4

# How long to keep trying a broken link before exiting. The service then starts again.
#retry-for: 1h

# Overrides of ReplProperties.
#property: [BULK_MAX_ERRORS=100]

# Prometheus metrics, over plain HTTP. Each job needs a port of its own.
#metrics: localhost:9544
