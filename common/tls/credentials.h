/* One agent's certificate folder: ca.crt, tls.crt and tls.key. */
#pragma once

#include "common/base/error.h"

typedef enum {
    CREDENTIALS_SOURCE,
    CREDENTIALS_TARGET,
} CredentialsRole;

typedef struct {
    char *authority, *certificate, *key; /* Each is PEM text. */
    int64_t expires_at; /* When the certificate or its authority ends, whichever is first, in Unix seconds. */
} Credentials;

/*
 * Reads a folder, and refuses what could never connect: a missing or broken file, a key that is not the
 * certificate's, a certificate that the authority did not sign, that is out of date or that is for the other role.
 * gRPC would report each of these only as a closed socket. It logs a warning about a certificate or authority that
 * ends within 30 days, and about a key that every user may read.
 */
MUST_CHECK Credentials *credentials_load(const char *folder, CredentialsRole role, GError **error);
void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)
