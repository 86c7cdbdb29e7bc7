/* Network addresses as users type them. */
#pragma once

#include "common/base/error.h"

enum {
    ADDRESS_DEFAULT_PORT = 7543
};

/*
 * Turns HOST, HOST:PORT, an IPv6 address or [IPV6]:PORT into HOST:PORT, with an IPv6 address in brackets.
 * Anything else is refused. Port 0 is allowed, which asks a listener to pick a free one.
 */
MUST_CHECK char *address_normalize(const char *text, GError **error);

/* Reads the same forms. Returns the host, without brackets, and sets `port`. */
MUST_CHECK char *address_split(const char *text, uint16_t *port, GError **error);

/* Refuses a valid address that leaves its port to the default. */
MUST_CHECK bool address_check_port(const char *text, GError **error);

/* HOST:PORT, with an IPv6 address in brackets. */
char *address_join(const char *host, uint16_t port);
