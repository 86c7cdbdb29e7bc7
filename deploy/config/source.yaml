# Settings of longhaul-source.service: see longhaul-source(1). Remove the # before a key to set it.
# "systemctl reload longhaul-source" applies db, exports and new certificates. The other keys need a restart.
# "longhaul-source extract --config" reads db, subset, exports and the two timeouts from this file too.

# The database to offer, as any libpq connection string. The agent runs as the user longhaul.
# Keep passwords in /var/lib/longhaul/.pgpass.
#db: postgresql:///shop

# Offer only the rows of db that this file's rules choose, with its masks applied.
#subset: /etc/longhaul/subset.yaml

# Or, in place of db, several exports. Where any has tables or exclude, each must list its clients.
# "longhaul-source pair --out /etc/longhaul/tls --client staging" makes the certificate named staging.
#exports:
#  - name: shop
#    db: postgresql:///shop
#    clients: [target]
#  - name: catalog
#    db: postgresql:///shop
#    tables: ['public.*']
#    exclude: [public.customers]
#    clients: [target, staging]

# Where to accept connections. Only the holder of a paired certificate gets an answer.
listen: 0.0.0.0:7543

# Written by "longhaul-source pair --host NAME_OR_IP --out /etc/longhaul/tls".
tls: /etc/longhaul/tls/source

# Prometheus metrics, over plain HTTP.
#metrics: localhost:9543

# How long a lease, which holds back vacuum, lasts without a call from its target.
#lease-timeout: 30min

# How long a lease may keep another session's DDL waiting before it is given up.
#max-blocking: 10s

# The most leases to hold, and calls to serve, at once.
#max-leases: 8
#max-calls: 64
