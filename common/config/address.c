#include "common/config/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/config/typo.h"

enum {
    MAX_NAME_BYTES = 253
};

static bool is_ip(int family, const char *host)
{
    struct in6_addr address;
    return inet_pton(family, host, &address) == 1;
}

/* A name whose last label is a number is a mistyped IPv4 address, or a port on its own. */
static bool is_name(const char *host)
{
    static const char PATTERN[] = "^((?!-)[a-z0-9_-]{1,63}(?<!-)\\.)*(?!-|[0-9]+\\.?$)[a-z0-9_-]{1,63}(?<!-)\\.?$";
    return strlen(host) <= MAX_NAME_BYTES
        && g_regex_match_simple(PATTERN, host, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* Cuts `text` in place. Returns the host, or NULL if there is no valid one, and sets `port` if there is one. */
static const char *cut(char *text, const char **port)
{
    if (is_ip(AF_INET6, text))
        return text;

    char *colon = g_str_has_suffix(text, "]") ? NULL : strrchr(text, ':');
    if (colon) {
        *colon = '\0';
        *port = colon + 1;
    }
    if (text[0] == '[' && g_str_has_suffix(text, "]")) {
        text[strlen(text) - 1] = '\0';
        return is_ip(AF_INET6, text + 1) ? text + 1 : NULL;
    }
    return is_ip(AF_INET, text) || is_name(text) ? text : NULL;
}

char *address_split(const char *text, uint16_t *port, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *digits = NULL;
    const char *host = cut(trimmed, &digits);
    uint64_t number = ADDRESS_DEFAULT_PORT;
    if (!host || (digits && !g_ascii_string_to_unsigned(digits, 10, 0, UINT16_MAX, &number, NULL))) {
        g_autofree char *shown = typo_redact(text);
        error_set(error, ERROR_REFUSED, "\"%s\" is not a network address", shown);
        error_set_hint(error,
                       "Give a host name or an IP address, with or without a port up to 65535: db.example.org, "
                       "192.0.2.7:%d or [2001:db8::7]:%d.",
                       ADDRESS_DEFAULT_PORT, ADDRESS_DEFAULT_PORT);
        return NULL;
    }
    *port = (uint16_t)number;
    return g_strdup(host);
}

bool address_check_port(const char *text, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *digits = NULL;
    if (cut(trimmed, &digits) && digits)
        return true;
    error_set(error, ERROR_REFUSED, "\"%s\" has no port", text);
    return error_set_hint(error, "Give HOST:PORT, such as localhost:9543 or [::1]:9543.");
}

char *address_join(const char *host, uint16_t port)
{
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

char *address_normalize(const char *text, GError **error)
{
    uint16_t port = 0;
    g_autofree char *host = address_split(text, &port, error);
    return host ? address_join(host, port) : NULL;
}
