#include "common/tls/authority.h"

#include <openssl/err.h>
#include <openssl/rand.h>

#include "common/tls/x509.h"

struct Authority {
    X509 *certificate;
    EVP_PKEY *key;
};

static void *fail(GError **error)
{
    const char *reason = ERR_reason_error_string(ERR_get_error());
    error_set(error, ERROR_FAILED, "could not make a certificate: %s", reason ? reason : "OpenSSL gave no reason");
    return NULL;
}

static EVP_PKEY *generate_key(void)
{
    return EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
}

static bool add_extension(X509 *certificate, X509 *issuer, int id, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    g_autoptr(X509_EXTENSION) extension = X509V3_EXT_conf_nid(NULL, &context, id, value);
    return extension && X509_add_ext(certificate, extension, -1);
}

static bool add_hosts(X509 *certificate, X509 *issuer, char *const *hosts)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (char *const *host = hosts; *host; host++)
        g_string_append_printf(names, "%s%s:%s", names->len ? "," : "", g_hostname_is_ip_address(*host) ? "IP" : "DNS",
                               *host);
    return add_extension(certificate, issuer, NID_subject_alt_name, names->str);
}

static bool set_serial_and_dates(X509 *certificate, Validity validity)
{
    uint64_t serial = 0;
    return RAND_bytes((unsigned char *)&serial, sizeof serial) == 1
        && ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1U)
        && X509_time_adj_ex(X509_getm_notBefore(certificate), validity.from_days, 0, NULL)
        && X509_time_adj_ex(X509_getm_notAfter(certificate), validity.until_days, 0, NULL);
}

/* Fills in what every certificate has. `issuer` may be the certificate itself. */
static bool describe(X509 *certificate, X509 *issuer, EVP_PKEY *key, const char *name, Validity validity)
{
    return X509_set_version(certificate, X509_VERSION_3) && set_serial_and_dates(certificate, validity)
        && X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_UTF8,
                                      (const unsigned char *)name, -1, -1, 0)
        && X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) && X509_set_pubkey(certificate, key)
        && add_extension(certificate, issuer, NID_subject_key_identifier, "hash");
}

Authority *authority_new(Validity validity, GError **error)
{
    g_autoptr(Authority) authority = g_new0(Authority, 1);
    X509 *certificate = authority->certificate = X509_new();
    authority->key = generate_key();
    /* A name of its own lets a person tell two pairs apart. */
    g_autofree char *name = g_strdup_printf("Longhaul authority %08x", g_random_int());
    bool made = certificate && authority->key && describe(certificate, certificate, authority->key, name, validity)
        && add_extension(certificate, certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0")
        && add_extension(certificate, certificate, NID_key_usage, "critical,keyCertSign,cRLSign")
        && X509_sign(certificate, authority->key, EVP_sha256());
    return made ? g_steal_pointer(&authority) : fail(error);
}

static X509 *decode_certificate(const char *text)
{
    g_autoptr(BIO) input = BIO_new_mem_buf(text, -1);
    return PEM_read_bio_X509(input, NULL, NULL, NULL);
}

Authority *authority_parse(const char *certificate, const char *key, GError **error)
{
    g_autoptr(Authority) authority = g_new0(Authority, 1);
    authority->certificate = decode_certificate(certificate);
    authority->key = decode_key(key);
    if (authority->certificate && authority->key && X509_check_private_key(authority->certificate, authority->key) == 1)
        return g_steal_pointer(&authority);
    error_set(error, ERROR_REFUSED, "the authority's certificate and key are damaged, or do not belong together");
    return NULL;
}

void authority_free(Authority *authority)
{
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    g_free(authority);
}

/* Writing to memory fails only when there is none, which ends the process here as everywhere. */
static char *text_in(BIO *output, int written)
{
    char *text = NULL;
    long length = written ? BIO_get_mem_data(output, &text) : 0;
    if (length <= 0)
        g_error("could not encode a certificate or key");
    return g_strndup(text, (size_t)length);
}

static char *encode_certificate(const X509 *certificate)
{
    g_autoptr(BIO) output = BIO_new(BIO_s_mem());
    return text_in(output, PEM_write_bio_X509(output, certificate));
}

static char *encode_key(const EVP_PKEY *key)
{
    g_autoptr(BIO) output = BIO_new(BIO_s_mem());
    return text_in(output, PEM_write_bio_PrivateKey(output, key, NULL, NULL, 0, NULL, NULL));
}

char *authority_certificate(const Authority *authority)
{
    return encode_certificate(authority->certificate);
}

char *authority_key(const Authority *authority)
{
    return encode_key(authority->key);
}

Credentials *authority_issue(const Authority *authority, CredentialsRole role, const char *name, char *const *hosts,
                             Validity validity, GError **error)
{
    X509 *issuer = authority->certificate;
    g_autoptr(X509) certificate = X509_new();
    g_autoptr(EVP_PKEY) key = generate_key();
    bool made = certificate && key && describe(certificate, issuer, key, name, validity)
        && add_extension(certificate, issuer, NID_authority_key_identifier, "keyid:always")
        && add_extension(certificate, issuer, NID_basic_constraints, "critical,CA:FALSE")
        && add_extension(certificate, issuer, NID_key_usage, "critical,digitalSignature")
        && add_extension(certificate, issuer, NID_ext_key_usage,
                         role == CREDENTIALS_SOURCE ? "serverAuth" : "clientAuth")
        && (!hosts || add_hosts(certificate, issuer, hosts)) && X509_sign(certificate, authority->key, EVP_sha256());
    if (!made)
        return fail(error);

    Credentials *credentials = g_new(Credentials, 1);
    *credentials = (Credentials){encode_certificate(issuer), encode_certificate(certificate), encode_key(key)};
    return credentials;
}

static bool sign_again(const Authority *authority, X509 *certificate, Validity validity, GError **error)
{
    return (set_serial_and_dates(certificate, validity) && X509_sign(certificate, authority->key, EVP_sha256()))
        || fail(error);
}

bool authority_extend(Authority *authority, Validity validity, GError **error)
{
    return sign_again(authority, authority->certificate, validity, error);
}

char *authority_renew(const Authority *authority, const char *certificate, Validity validity, GError **error)
{
    g_autoptr(X509) decoded = decode_certificate(certificate);
    if (!decoded || X509_verify(decoded, authority->key) != 1) {
        error_set(error, ERROR_REFUSED, "it is not a certificate that this authority has signed");
        return NULL;
    }
    return sign_again(authority, decoded, validity, error) ? encode_certificate(decoded) : NULL;
}
