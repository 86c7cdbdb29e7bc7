/* A certificate authority that signs the agents' certificates. All keys are P-256. */
#pragma once

#include "common/tls/credentials.h"

typedef struct Authority Authority;

/* In days from now. */
typedef struct {
    int from_days, until_days;
} Validity;

MUST_CHECK Authority *authority_new(Validity validity, GError **error);

/* Takes up an authority again, from the PEM text that the two functions below gave. */
MUST_CHECK Authority *authority_parse(const char *certificate, const char *key, GError **error);

void authority_free(Authority *authority);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authority, authority_free)

/* Each is PEM text. */
char *authority_certificate(const Authority *authority);
char *authority_key(const Authority *authority);

/*
 * Makes a key, and a certificate called `name` that is good for `role` alone. A source's names `hosts`, which are
 * valid DNS names or IP addresses. A target's has none: pass NULL.
 */
MUST_CHECK Credentials *authority_issue(const Authority *authority, CredentialsRole role, const char *name,
                                        char *const *hosts, Validity validity, GError **error);

/* Gives the authority's own certificate new dates. Its name and key stay, so old and new vouch for the same agents. */
MUST_CHECK bool authority_extend(Authority *authority, Validity validity, GError **error);

/* `certificate` with new dates and all else the same, both as PEM text. It refuses one that others have signed. */
MUST_CHECK char *authority_renew(const Authority *authority, const char *certificate, Validity validity,
                                 GError **error);
