#include "common/tls/pairing.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/tls/authority.h"
#include "common/tls/x509.h"

#define AUTHORITY_FOLDER "authority"
#define AUTHORITY_KEY_FILE "ca.key"

enum {
    CERTIFICATE_MODE = 0644
};

typedef struct {
    mode_t folder, key;
} Modes;

static const Modes PRIVATE = {0700, 0600};
static const Modes SHARED = {S_ISGID | 0750, 0640};

/* Ten years, from yesterday because the other site's clock may be behind. */
static const Validity VALIDITY = {.from_days = -1, .until_days = 3653};

typedef struct {
    const char *root;
    GPtrArray *made; /* Paths, in the order of their making. */
} Writer;

/* Takes back what was made, unless the writer's list has been emptied. */
static void writer_clear(Writer *writer)
{
    for (size_t i = writer->made->len; i > 0; i--)
        (void)remove(writer->made->pdata[i - 1]);
    g_ptr_array_unref(writer->made);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static bool writer_keep(Writer *writer)
{
    g_ptr_array_set_size(writer->made, 0);
    return true;
}

static Modes modes_in(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && (status.st_mode & S_ISGID) ? SHARED : PRIVATE;
}

static bool refuse_folder(const char *path, GError **error)
{
    error_set(error, ERROR_REFUSED, "could not create \"%s\": %s", path, g_strerror(errno));
    return error_set_hint(error, "Give --out a folder that this user can write to.");
}

static bool make_folder(Writer *writer, const char *name, mode_t mode, GError **error)
{
    g_autofree char *path = g_build_filename(writer->root, name, NULL);
    if (mkdir(path, mode) == 0) {
        g_ptr_array_add(writer->made, g_strdup(path));
        return chmod(path, mode) == 0 || refuse_folder(path, error);
    }
    if (errno != EEXIST)
        return refuse_folder(path, error);
    error_set(error, ERROR_REFUSED, "\"%s\" already exists", path);
    error_set_detail(error, "Replacing its key would lock out the agent that uses it.");
    return error_set_hint(error,
                          "Go on using it, add a target with --client NAME, extend the dates with --renew, "
                          "or give --out another folder.");
}

/* The mode is set again because the umask may have taken from it what a service's user needs. */
static bool replace_file(const char *path, const char *text, mode_t mode, GError **error)
{
    GError *cause = NULL;
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  (int)mode, &cause))
        return error_adopt(error, ERROR_FAILED, cause);
    return chmod(path, mode) == 0
        || error_set(error, ERROR_FAILED, "could not set the mode of \"%s\": %s", path, g_strerror(errno));
}

static bool write_file(Writer *writer, const char *folder, const char *name, const char *text, mode_t mode,
                       GError **error)
{
    char *path = g_build_filename(writer->root, folder, name, NULL);
    g_ptr_array_add(writer->made, path);
    return replace_file(path, text, mode, error);
}

static bool write_authority(Writer *writer, const Authority *authority, GError **error)
{
    g_autofree char *certificate = authority_certificate(authority);
    g_autofree char *key = authority_key(authority);
    return make_folder(writer, AUTHORITY_FOLDER, PRIVATE.folder, error)
        && write_file(writer, AUTHORITY_FOLDER, AUTHORITY_FILE, certificate, CERTIFICATE_MODE, error)
        && write_file(writer, AUTHORITY_FOLDER, AUTHORITY_KEY_FILE, key, PRIVATE.key, error);
}

/* `hosts` is NULL for a target. */
static bool write_agent(Writer *writer, const Authority *authority, const char *name, char *const *hosts,
                        GError **error)
{
    Modes modes = modes_in(writer->root);
    g_autoptr(Credentials) credentials =
        authority_issue(authority, hosts ? CREDENTIALS_SOURCE : CREDENTIALS_TARGET, name, hosts, VALIDITY, error);
    return credentials && make_folder(writer, name, modes.folder, error)
        && write_file(writer, name, AUTHORITY_FILE, credentials->authority, CERTIFICATE_MODE, error)
        && write_file(writer, name, CERTIFICATE_FILE, credentials->certificate, CERTIFICATE_MODE, error)
        && write_file(writer, name, KEY_FILE, credentials->key, modes.key, error);
}

static bool make_root(const char *folder, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    return (g_mkdir_with_parents(folder, (int)PRIVATE.folder) == 0 && chmod(folder, modes_in(folder).folder) == 0)
        || refuse_folder(folder, error);
}

bool pairing_create(const char *folder, char *const *hosts, GError **error)
{
    g_auto(Writer) writer = {folder, g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Authority) authority = authority_new(VALIDITY, error);
    return authority && make_root(folder, error)
        && write_agent(&writer, authority, role_name(CREDENTIALS_SOURCE), hosts, error)
        && write_agent(&writer, authority, role_name(CREDENTIALS_TARGET), NULL, error)
        && write_authority(&writer, authority, error) && writer_keep(&writer);
}

static char *read_file(const char *root, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(root, folder, name, NULL);
    char *text = NULL;
    GError *cause = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause))
        error_adopt(error, ERROR_REFUSED, cause);
    return text;
}

static Authority *read_authority(const char *root, GError **error)
{
    g_autofree char *certificate = read_file(root, AUTHORITY_FOLDER, AUTHORITY_FILE, error);
    g_autofree char *key = certificate ? read_file(root, AUTHORITY_FOLDER, AUTHORITY_KEY_FILE, error) : NULL;
    Authority *authority = key ? authority_parse(certificate, key, error) : NULL;
    if (!authority)
        error_set_hint(error, "Give --out the folder that \"pair --host\" wrote, and run this as its owner.");
    return authority;
}

/* The name is also that of a folder, and a certificate has room for 64 characters. */
static bool check_client_name(const char *name, GError **error)
{
    if (g_regex_match_simple("^(?!(source|" AUTHORITY_FOLDER ")$)[a-z0-9][a-z0-9_.-]{0,63}$", name,
                             G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return true;
    error_set(error, ERROR_REFUSED, "\"%s\" cannot be the name of a target", name);
    return error_set_hint(error,
                          "Use up to 64 ASCII letters, digits, dots, dashes and underscores, beginning with a "
                          "letter or digit. The names source and " AUTHORITY_FOLDER " are taken.");
}

bool pairing_add_client(const char *folder, const char *name, GError **error)
{
    g_auto(Writer) writer = {folder, g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Authority) authority = check_client_name(name, error) ? read_authority(folder, error) : NULL;
    return authority && write_agent(&writer, authority, name, NULL, error) && writer_keep(&writer);
}

static int compare_names(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

/* The folders that hold an agent's certificate. */
static GStrv list_agents(const char *root, GError **error)
{
    GError *cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(root, 0, &cause);
    if (!folder) {
        error_adopt(error, ERROR_REFUSED, cause);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *certificate = g_build_filename(root, name, CERTIFICATE_FILE, NULL);
        if (g_file_test(certificate, G_FILE_TEST_EXISTS))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

static GPtrArray *renew_agents(const char *root, const Authority *authority, GStrv names, GError **error)
{
    g_autoptr(GPtrArray) certificates = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++) {
        g_autofree char *old = read_file(root, *name, CERTIFICATE_FILE, error);
        char *renewed = old ? authority_renew(authority, old, VALIDITY, error) : NULL;
        if (!renewed) {
            error_wrap(error, "could not renew \"%s/%s/" CERTIFICATE_FILE "\"", root, *name);
            error_set_hint(error, "If that folder belongs to another pair, move it out of this one.");
            return NULL;
        }
        g_ptr_array_add(certificates, renewed);
    }
    return g_steal_pointer(&certificates);
}

static bool replace_certificate(const char *root, const char *folder, const char *name, const char *text,
                                GError **error)
{
    g_autofree char *path = g_build_filename(root, folder, name, NULL);
    return replace_file(path, text, CERTIFICATE_MODE, error);
}

GStrv pairing_renew(const char *folder, GError **error)
{
    g_autoptr(Authority) authority = read_authority(folder, error);
    g_auto(GStrv) names = authority && authority_extend(authority, VALIDITY, error) ? list_agents(folder, error) : NULL;
    g_autoptr(GPtrArray) certificates = names ? renew_agents(folder, authority, names, error) : NULL;
    if (!certificates)
        return NULL;

    g_autofree char *trusted = authority_certificate(authority);
    bool written = replace_certificate(folder, AUTHORITY_FOLDER, AUTHORITY_FILE, trusted, error);
    for (size_t i = 0; written && names[i]; i++) {
        written = replace_certificate(folder, names[i], AUTHORITY_FILE, trusted, error)
            && replace_certificate(folder, names[i], CERTIFICATE_FILE, certificates->pdata[i], error);
    }
    return written ? g_steal_pointer(&names) : NULL;
}
