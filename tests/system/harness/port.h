/* Loopback ports. */
#pragma once

/*
 * A port of 127.0.0.1 that the kernel gives to nobody else until this process ends. It refuses connections until
 * a server listens on it with SO_REUSEADDR, so a server can stop and come back without losing it.
 */
int port_reserve(void);

/* A socket that listens on a reserved port. */
int port_listen(int port);

/* A socket connected to `port`, or -1 if nothing listens there. Any thread may call it. */
int port_connect(int port);
