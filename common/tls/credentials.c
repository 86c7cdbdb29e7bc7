#include "common/tls/credentials.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/tls/x509.h"

#define RENEWAL "\"longhaul-source pair --renew --out DIR\""

enum {
    WARNING_PERIOD_S = 30 * 24 * 3600
};

typedef struct {
    const char *path;
    CredentialsRole role;
} Folder;

static bool suggest_fresh_copy(const Folder *folder, GError **error)
{
    return error_set_hint(error,
                          "Copy all three files again from the folder \"%s\" that \"longhaul-source pair\" wrote.",
                          role_name(folder->role));
}

/* Names the role's folder if it is inside the given one, or beside it. */
static bool suggest_other_folder(const Folder *folder, GError **error)
{
    const char *name = role_name(folder->role);
    g_autofree char *given = g_canonicalize_filename(folder->path, NULL);
    g_autofree char *parent = g_path_get_dirname(given);
    const char *places[] = {given, parent};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *other = g_build_filename(places[i], name, NULL);
        g_autofree char *certificate = g_build_filename(other, CERTIFICATE_FILE, NULL);
        if (!g_str_equal(other, given) && g_file_test(certificate, G_FILE_TEST_EXISTS)) {
            g_autofree char *quoted = g_shell_quote(other);
            return error_set_hint(error, "Use --tls %s.", quoted);
        }
    }
    return error_set_hint(error,
                          "Point --tls at DIR/%s, as written by \"longhaul-source pair --host NAME_OR_IP --out DIR\" "
                          "at the source site. It holds " AUTHORITY_FILE ", " CERTIFICATE_FILE " and " KEY_FILE ".",
                          name);
}

static bool read_file(const Folder *folder, const char *name, char **text, GError **error)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    if (access(path, R_OK) != 0) {
        int cause = errno;
        error_set(error, ERROR_REFUSED, "could not read \"%s\": %s", path, g_strerror(cause));
        if (cause != EACCES)
            return suggest_other_folder(folder, error);
        g_autofree char *quoted = g_shell_quote(folder->path);
        return error_set_hint(error, "Run the agent as the folder's owner, or hand the folder over: chown -R %s %s",
                              g_get_user_name(), quoted);
    }
    GError *cause = NULL;
    if (g_file_get_contents(path, text, NULL, &cause))
        return true;
    error_adopt(error, ERROR_REFUSED, cause);
    return suggest_fresh_copy(folder, error);
}

static Certificates *parse_certificates(const Folder *folder, const char *name, const char *text, GError **error)
{
    g_autoptr(BIO) input = BIO_new_mem_buf(text, -1);
    g_autoptr(Certificates) certificates = sk_X509_new_null();
    for (X509 *next; (next = PEM_read_bio_X509(input, NULL, NULL, NULL));)
        sk_X509_push(certificates, next);
    if (sk_X509_num(certificates) > 0)
        return g_steal_pointer(&certificates);
    error_set(error, ERROR_REFUSED, "%s in \"%s\" is not a certificate in PEM form", name, folder->path);
    suggest_fresh_copy(folder, error);
    return NULL;
}

static bool check_key(const Folder *folder, const char *text, const X509 *certificate, GError **error)
{
    g_autoptr(EVP_PKEY) key = decode_key(text);
    if (key && X509_check_private_key(certificate, key) == 1)
        return true;
    error_set(error, ERROR_REFUSED, KEY_FILE " in \"%s\" is not %s", folder->path,
              key ? "the key of " CERTIFICATE_FILE : "a private key in PEM form without a passphrase");
    return suggest_fresh_copy(folder, error);
}

static int64_t unix_time(const ASN1_TIME *time)
{
    struct tm parts = {0};
    return ASN1_TIME_to_tm(time, &parts) ? timegm(&parts) : 0;
}

static char *format_time(int64_t unix_s)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_s);
    return g_date_time_format(time, "%Y-%m-%d %H:%M UTC");
}

static bool refuse_dates(const Folder *folder, X509_STORE_CTX *check, GError **error)
{
    bool expired = X509_STORE_CTX_get_error(check) == X509_V_ERR_CERT_HAS_EXPIRED;
    const X509 *certificate = X509_STORE_CTX_get_current_cert(check);
    g_autofree char *date =
        format_time(unix_time(expired ? X509_get0_notAfter(certificate) : X509_get0_notBefore(certificate)));
    error_set(error, ERROR_REFUSED, "%s in \"%s\" %s %s",
              X509_STORE_CTX_get_error_depth(check) == 0 ? CERTIFICATE_FILE : AUTHORITY_FILE, folder->path,
              expired ? "expired on" : "is not valid until", date);
    return error_set_hint(error,
                          "Check this machine's clock. If it is right, run " RENEWAL " at the source site, "
                          "and give each agent its folder again.");
}

/* The first end along a verified chain, which leads from the agent's certificate to the authority. */
static int64_t find_end(const Folder *folder, const Certificates *chain)
{
    int64_t first = INT64_MAX;
    const char *file = CERTIFICATE_FILE;
    for (int i = 0; i < sk_X509_num(chain); i++) {
        int64_t end = unix_time(X509_get0_notAfter(sk_X509_value(chain, i)));
        if (end < first && i > 0)
            file = AUTHORITY_FILE;
        first = MIN(first, end);
    }
    if (first - time(NULL) < WARNING_PERIOD_S) {
        g_autofree char *date = format_time(first);
        log_warning("%s in \"%s\" expires on %s: renew it with " RENEWAL " at the source site", file, folder->path,
                    date);
    }
    return first;
}

static bool check_chain(const Folder *folder, const Certificates *authorities, Certificates *chain, int64_t *expires_at,
                        GError **error)
{
    g_autoptr(X509_STORE) trusted = X509_STORE_new();
    for (int i = 0; i < sk_X509_num(authorities); i++)
        X509_STORE_add_cert(trusted, sk_X509_value(authorities, i));
    g_autoptr(X509_STORE_CTX) check = X509_STORE_CTX_new();
    int purpose = folder->role == CREDENTIALS_SOURCE ? X509_PURPOSE_SSL_SERVER : X509_PURPOSE_SSL_CLIENT;
    if (X509_STORE_CTX_init(check, trusted, sk_X509_value(chain, 0), chain)
        && X509_STORE_CTX_set_purpose(check, purpose) && X509_verify_cert(check) == 1) {
        *expires_at = find_end(folder, X509_STORE_CTX_get0_chain(check));
        return true;
    }

    int failure = X509_STORE_CTX_get_error(check);
    if (failure == X509_V_ERR_CERT_HAS_EXPIRED || failure == X509_V_ERR_CERT_NOT_YET_VALID)
        return refuse_dates(folder, check, error);
    if (failure == X509_V_ERR_INVALID_PURPOSE) {
        error_set(error, ERROR_REFUSED, CERTIFICATE_FILE " in \"%s\" is not a certificate for the %s agent",
                  folder->path, role_name(folder->role));
        return suggest_other_folder(folder, error);
    }
    error_set(error, ERROR_REFUSED, CERTIFICATE_FILE " in \"%s\" is not signed by the authority in " AUTHORITY_FILE,
              folder->path);
    error_set_detail(error, "OpenSSL says: %s.", X509_verify_cert_error_string(failure));
    return suggest_fresh_copy(folder, error);
}

static bool check(const Folder *folder, Credentials *credentials, GError **error)
{
    g_autoptr(Certificates) authorities = parse_certificates(folder, AUTHORITY_FILE, credentials->authority, error);
    if (!authorities)
        return false;
    g_autoptr(Certificates) chain = parse_certificates(folder, CERTIFICATE_FILE, credentials->certificate, error);
    return chain && check_key(folder, credentials->key, sk_X509_value(chain, 0), error)
        && check_chain(folder, authorities, chain, &credentials->expires_at, error);
}

/* A group may read it, since that is how a key that root owns reaches a service's user. */
static void warn_of_open_key(const Folder *folder)
{
    g_autofree char *path = g_build_filename(folder->path, KEY_FILE, NULL);
    g_autofree char *quoted = g_shell_quote(path);
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & S_IROTH))
        log_warning("every user may read the key \"%s\": run chmod o= %s", path, quoted);
}

Credentials *credentials_load(const char *folder, CredentialsRole role, GError **error)
{
    Folder given = {folder, role};
    g_autoptr(Credentials) credentials = g_new0(Credentials, 1);
    bool usable = read_file(&given, AUTHORITY_FILE, &credentials->authority, error)
        && read_file(&given, CERTIFICATE_FILE, &credentials->certificate, error)
        && read_file(&given, KEY_FILE, &credentials->key, error) && check(&given, credentials, error);
    ERR_clear_error(); /* gRPC and libpq share this thread's queue of OpenSSL errors. */
    if (usable)
        warn_of_open_key(&given);
    return usable ? g_steal_pointer(&credentials) : NULL;
}

void credentials_free(Credentials *credentials)
{
    if (!credentials)
        return;
    g_free(credentials->authority);
    g_free(credentials->certificate);
    g_free(credentials->key);
    g_free(credentials);
}
