/* A certificate authority that signs the agents' certificates. All keys are P-256. */
#pragma once

#include "common/tls/credentials.h"

typedef struct Authority Authority;

/* In days from now. */
typedef struct {
    int from_days, until_days;
} Validity;

MUST_CHECK Authority *authority_new(Validity validity, GError **error);
void authority_free(Authority *authority);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authority, authority_free)

/* Each is PEM text. */
char *authority_certificate(const Authority *authority);
char *authority_key(const Authority *authority);

/*
 * Makes a key, and a certificate that is good for `role` alone. A source's names `hosts`, which are valid DNS names
 * or IP addresses. A target's has none: pass NULL.
 */
MUST_CHECK Credentials *authority_issue(const Authority *authority, CredentialsRole role, char *const *hosts,
                                        Validity validity, GError **error);
