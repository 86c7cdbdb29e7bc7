/* What the files of this folder share about OpenSSL and about a pair's layout. */
#pragma once

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/tls/credentials.h"

#define AUTHORITY_FILE "ca.crt"
#define CERTIFICATE_FILE "tls.crt"
#define KEY_FILE "tls.key"

typedef STACK_OF(X509) Certificates;

static inline void certificates_free(Certificates *certificates)
{
    sk_X509_pop_free(certificates, X509_free);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Certificates, certificates_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE, X509_STORE_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE_CTX, X509_STORE_CTX_free)

/* NULL unless `text` is a private key in PEM form without a passphrase. */
static inline EVP_PKEY *decode_key(const char *text)
{
    char no_passphrase[] = ""; /* Without one, OpenSSL would ask at the terminal. */
    g_autoptr(BIO) input = BIO_new_mem_buf(text, -1);
    return PEM_read_bio_PrivateKey(input, NULL, NULL, no_passphrase);
}

/* The agent's name, which is also that of its folder in a pair. */
static inline const char *role_name(CredentialsRole role)
{
    return role == CREDENTIALS_SOURCE ? "source" : "target";
}
