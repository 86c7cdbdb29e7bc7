/* longhaul-source pair: makes the certificates, and says what to run next at both sites. */
#include <stdio.h>
#include <string.h>

#include "agent-source/options.h"
#include "common/config/address.h"
#include "common/tls/pairing.h"

/* The hosts that the certificate names, and the one of them that the printed commands use. */
typedef struct {
    GPtrArray *names;
    const char *chosen;
    uint16_t port;
} Hosts;

static bool is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1")
        || (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

static bool add_host(Hosts *hosts, const char *text, GError **error)
{
    uint16_t port = 0;
    char *host = address_split(text, &port, error);
    if (!host)
        return false;
    g_ptr_array_add(hosts->names, host);
    if (g_hostname_is_ip_address(host) && host[strspn(host, "0.:")] == '\0') {
        error_set(error, ERROR_REFUSED, "\"%s\" is an address to listen on, not one to connect to", host);
        return error_set_hint(error, "Give the name or address by which the target site reaches this machine.");
    }
    /* Names in certificates have no final dot. */
    if (g_str_has_suffix(host, "."))
        host[strlen(host) - 1] = '\0';

    if (!hosts->chosen || (is_loopback(hosts->chosen) && !is_loopback(host))) {
        hosts->chosen = host;
        hosts->port = port ? port : ADDRESS_DEFAULT_PORT;
    }
    return true;
}

/* A public name often belongs to a router rather than to this machine, so only a wildcard is sure to work. */
static const char *listen_host(const char *host)
{
    if (is_loopback(host))
        return host;
    return strchr(host, ':') ? "::" : "0.0.0.0";
}

static char *shell_word(const char *text)
{
    static const char PLAIN[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-:";
    return text[strspn(text, PLAIN)] ? g_shell_quote(text) : g_strdup(text);
}

static char *address_word(const char *host, uint16_t port)
{
    g_autofree char *address = address_join(host, port);
    return shell_word(address);
}

static char *folder_word(const char *root, const char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    return shell_word(path);
}

static void print_next_steps(const char *root, const Hosts *hosts)
{
    g_autofree char *source = folder_word(root, "source");
    g_autofree char *target = folder_word(root, "target");
    g_autofree char *authority = folder_word(root, "authority");
    g_autofree char *listen = address_word(listen_host(hosts->chosen), hosts->port);
    g_autofree char *from = address_word(hosts->chosen, hosts->port);
    bool one_machine = is_loopback(hosts->chosen);

    printf("Made certificates for both agents, valid for ten years.\n"
           "Keep %s private: neither agent needs it.\n"
           "In these commands, replace the words in capitals with your own.\n\n",
           authority);
    if (!one_machine)
        printf("Send the target its certificate:\n  scp -rp %s TARGET_HOST:longhaul-tls\n\n", target);
    printf("Start the source agent here:\n"
           "  longhaul-source serve --db postgresql:///SOURCE_DB --listen %s --tls %s\n\n",
           listen, source);
    printf("Then copy, %s:\n  longhaul-target copy --from %s --tls %s --db postgresql:///TARGET_DB\n",
           one_machine ? "also on this machine" : "at the target site", from, one_machine ? target : "~/longhaul-tls");
}

ExitStatus pair_command(const SourceOptions *options, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
    Hosts hosts = {names};
    for (char **text = options->hosts; *text; text++) {
        if (!add_host(&hosts, *text, error)) {
            error_wrap(error, "--host");
            return EXIT_REFUSED;
        }
    }
    g_assert(hosts.chosen);

    g_autofree char *root = g_canonicalize_filename(options->out, NULL);
    if (!pairing_create(root, (char **)names->pdata, error))
        return error_exit_status(*error);
    print_next_steps(root, &hosts);
    return EXIT_EQUAL;
}
