#include "common/tls/pairing.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/tls/authority.h"
#include "common/tls/x509.h"

enum {
    FOLDER_MODE = 0700,
    KEY_MODE = 0600,
    CERTIFICATE_MODE = 0644,
};

/* Ten years, from yesterday because the other site's clock may be behind. */
static const Validity VALIDITY = {.from_days = -1, .until_days = 3653};

typedef struct {
    const char *root;
    GPtrArray *made; /* Paths, in the order of their making. */
} Writer;

static bool refuse_folder(const char *path, GError **error)
{
    error_set(error, ERROR_REFUSED, "could not create \"%s\": %s", path, g_strerror(errno));
    return error_set_hint(error, "Give --out a folder that this user can write to.");
}

static bool make_folder(Writer *writer, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(writer->root, name, NULL);
    if (mkdir(path, FOLDER_MODE) == 0) {
        g_ptr_array_add(writer->made, g_steal_pointer(&path));
        return true;
    }
    if (errno != EEXIST)
        return refuse_folder(path, error);
    error_set(error, ERROR_REFUSED, "\"%s\" already exists", path);
    error_set_detail(error, "A new pair would lock out the agents that use the old one.");
    return error_set_hint(error, "Go on using that pair, or give --out another folder.");
}

static bool write_file(Writer *writer, const char *folder, const char *name, const char *text, int mode, GError **error)
{
    char *path = g_build_filename(writer->root, folder, name, NULL);
    g_ptr_array_add(writer->made, path);
    GError *cause = NULL;
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_DURABLE, mode, &cause)
        || error_adopt(error, ERROR_FAILED, cause);
}

static bool write_authority(Writer *writer, const Authority *authority, GError **error)
{
    g_autofree char *certificate = authority_certificate(authority);
    g_autofree char *key = authority_key(authority);
    return make_folder(writer, "authority", error)
        && write_file(writer, "authority", AUTHORITY_FILE, certificate, CERTIFICATE_MODE, error)
        && write_file(writer, "authority", "ca.key", key, KEY_MODE, error);
}

static bool write_agent(Writer *writer, const Authority *authority, CredentialsRole role, char *const *hosts,
                        GError **error)
{
    const char *folder = role_name(role);
    g_autoptr(Credentials) credentials = authority_issue(authority, role, hosts, VALIDITY, error);
    return credentials && make_folder(writer, folder, error)
        && write_file(writer, folder, AUTHORITY_FILE, credentials->authority, CERTIFICATE_MODE, error)
        && write_file(writer, folder, CERTIFICATE_FILE, credentials->certificate, CERTIFICATE_MODE, error)
        && write_file(writer, folder, KEY_FILE, credentials->key, KEY_MODE, error);
}

bool pairing_create(const char *folder, char *const *hosts, GError **error)
{
    if (g_mkdir_with_parents(folder, FOLDER_MODE) != 0)
        return refuse_folder(folder, error);

    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    Writer writer = {folder, made};
    g_autoptr(Authority) authority = authority_new(VALIDITY, error);
    if (authority && write_agent(&writer, authority, CREDENTIALS_SOURCE, hosts, error)
        && write_agent(&writer, authority, CREDENTIALS_TARGET, NULL, error)
        && write_authority(&writer, authority, error))
        return true;

    for (size_t i = made->len; i > 0; i--)
        (void)remove(made->pdata[i - 1]);
    return false;
}
