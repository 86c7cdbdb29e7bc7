/* longhaul-source pair: makes or renews certificates, and says what to run next at both sites. */
#include <stdio.h>
#include <string.h>

#include "agent-source/options.h"
#include "common/config/address.h"
#include "common/tls/pairing.h"

#define CONFIG_FOLDER "/etc/longhaul"
#define SERVICE_PAIR CONFIG_FOLDER "/tls"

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

/* For a pair in the folder where the packaged services look for it. */
static void print_service_steps(const Hosts *hosts)
{
    g_autofree char *from = address_join(hosts->chosen, hosts->port);
    printf("Made certificates for both agents, valid for ten years.\n"
           "In these commands, replace the words in capitals with your own.\n\n"
           "Set db in " CONFIG_FOLDER "/source.yaml, and start the source agent here:\n"
           "  systemctl enable --now longhaul-source\n\n"
           "Send the target its certificate:\n"
           "  scp -rp " SERVICE_PAIR "/target root@TARGET_HOST:" SERVICE_PAIR "/\n\n"
           "At the target site, set db and \"from: '%s'\" in " CONFIG_FOLDER "/target.yaml, and copy:\n"
           "  systemctl enable --now longhaul-target@target\n",
           from);
}

static bool create_pair(const char *root, GStrv texts, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
    Hosts hosts = {names};
    for (char **text = texts; *text; text++) {
        if (!add_host(&hosts, *text, error))
            return error_wrap(error, "--host");
    }
    g_assert(hosts.chosen);

    if (!pairing_create(root, (char **)names->pdata, error))
        return false;
    if (g_str_equal(root, SERVICE_PAIR))
        print_service_steps(&hosts);
    else
        print_next_steps(root, &hosts);
    return true;
}

static bool add_client(const char *root, const char *name, GError **error)
{
    if (!pairing_add_client(root, name, error))
        return false;
    g_autofree char *folder = folder_word(root, name);
    printf("Made a certificate for the target \"%s\". Send it the folder %s, for its --tls.\n"
           "It may open the exports that list \"%s\" among their clients, and those that list none.\n",
           name, folder, name);
    return true;
}

static bool renew(const char *root, GError **error)
{
    g_auto(GStrv) names = pairing_renew(root, error);
    if (!names)
        return false;
    g_autofree char *list = g_strjoinv(", ", names);
    printf("Renewed the authority and these certificates for ten years: %s.\n"
           "Reload the source agent, and send each target its folder again.\n"
           "Old and new certificates work together until the old ones end.\n",
           list);
    return true;
}

static bool pair(const SourceOptions *options, GError **error)
{
    int tasks = (options->hosts[0] != NULL) + (options->client != NULL) + options->renew;
    if (tasks != 1) {
        error_set(error, ERROR_REFUSED, "pair %s one of --host, --client and --renew", tasks ? "takes only" : "needs");
        return error_set_hint(error,
                              "--host NAME_OR_IP makes a new pair, --client NAME adds a target to one, and "
                              "--renew extends its dates.");
    }
    g_autofree char *root = g_canonicalize_filename(options->out, NULL);
    if (options->renew)
        return renew(root, error);
    return options->client ? add_client(root, options->client, error) : create_pair(root, options->hosts, error);
}

ExitStatus pair_command(const SourceOptions *options, GError **error)
{
    return pair(options, error) ? EXIT_EQUAL : error_exit_status(*error);
}
