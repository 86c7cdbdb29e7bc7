#include "common/base/log.h"
#include "common/tls/authority.h"
#include "common/tls/pairing.h"
#include "tests/scratch.h"

static char host[] = "localhost";
static char *const HOSTS[] = {host, NULL};

static void make_pairs(void)
{
    scratch_enter();
    cr_assert(pairing_create("pair", HOSTS, NULL) && pairing_create("other", HOSTS, NULL));
}

TestSuite(credentials, .init = make_pairs, .fini = scratch_leave);

static void assert_refused(const char *folder, CredentialsRole role, const char *message, const char *hint)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(credentials_load(folder, role, &error));
    cr_assert(error_is(error, ERROR_REFUSED));
    assert_contains(error->message, message);
    assert_contains(error_hint(error), hint);
}

static void copy_file(const char *from, const char *to)
{
    g_autofree char *text = scratch_read(from);
    scratch_write(to, text);
}

static void reissue_target(Validity of_authority, Validity of_target)
{
    g_autoptr(Authority) authority = authority_new(of_authority, NULL);
    g_autoptr(Credentials) issued = authority_issue(authority, CREDENTIALS_TARGET, "target", NULL, of_target, NULL);
    scratch_write("pair/target/ca.crt", issued->authority);
    scratch_write("pair/target/tls.crt", issued->certificate);
    scratch_write("pair/target/tls.key", issued->key);
    cr_assert_eq(chmod("pair/target/tls.key", 0600), 0);
}

Test(credentials, of_a_new_pair_load_for_both_agents_with_one_authority)
{
    g_autoptr(Credentials) source = credentials_load("pair/source", CREDENTIALS_SOURCE, NULL);
    g_autoptr(Credentials) target = credentials_load("pair/target/", CREDENTIALS_TARGET, NULL);
    cr_assert(source && target);
    cr_assert_str_eq(source->authority, target->authority);
    cr_assert_str_neq(source->key, target->key);
}

Test(credentials, may_trust_several_authorities)
{
    g_autofree char *first = scratch_read("other/target/ca.crt");
    g_autofree char *second = scratch_read("pair/target/ca.crt");
    g_autofree char *both = g_strconcat(first, second, NULL);
    scratch_write("pair/target/ca.crt", both);
    g_autoptr(Credentials) credentials = credentials_load("pair/target", CREDENTIALS_TARGET, NULL);
    cr_assert_str_eq(credentials->authority, both);
}

Test(credentials, in_the_wrong_folder_of_a_pair_are_refused_with_the_right_one)
{
    assert_refused("pair", CREDENTIALS_TARGET, "could not read \"pair/ca.crt\"", "/pair/target'");
    assert_refused("pair/source", CREDENTIALS_TARGET, "not a certificate for the target agent", "/pair/target'");
    assert_refused("pair/target/", CREDENTIALS_SOURCE, "not a certificate for the source agent", "/pair/source'");
    assert_refused("pair/target/tls.crt", CREDENTIALS_TARGET, "could not read", "DIR/target");
}

Test(credentials, that_are_missing_point_to_pair)
{
    assert_refused("absent", CREDENTIALS_SOURCE, "absent/ca.crt", "longhaul-source pair");
    cr_assert_eq(remove("pair/target/tls.key"), 0);
    assert_refused("pair/target", CREDENTIALS_TARGET, "pair/target/tls.key", "longhaul-source pair");
}

Test(credentials, with_a_broken_file_name_it)
{
    scratch_write("pair/target/tls.key", "");
    assert_refused("pair/target", CREDENTIALS_TARGET, "tls.key in \"pair/target\" is not a private key", "again");
    cr_assert_eq(truncate("pair/target/tls.crt", 200), 0);
    assert_refused("pair/target", CREDENTIALS_TARGET, "tls.crt in \"pair/target\" is not a certificate", "again");
    scratch_write("pair/target/ca.crt", "hello");
    assert_refused("pair/target", CREDENTIALS_TARGET, "ca.crt in \"pair/target\" is not a certificate", "again");
}

Test(credentials, mixed_from_two_pairs_are_refused)
{
    copy_file("other/target/tls.key", "pair/target/tls.key");
    assert_refused("pair/target", CREDENTIALS_TARGET, "is not the key of tls.crt", "all three files");
    copy_file("other/source/ca.crt", "pair/source/ca.crt");
    assert_refused("pair/source", CREDENTIALS_SOURCE, "not signed by the authority", "all three files");
}

Test(credentials, that_are_out_of_date_name_the_file_and_the_clock)
{
    reissue_target((Validity){-9, 9}, (Validity){-9, -1});
    assert_refused("pair/target", CREDENTIALS_TARGET, "tls.crt in \"pair/target\" expired on 2", "clock");
    reissue_target((Validity){-9, 9}, (Validity){1, 9});
    assert_refused("pair/target", CREDENTIALS_TARGET, "tls.crt in \"pair/target\" is not valid until 2", "clock");
    reissue_target((Validity){-9, -1}, (Validity){-9, 9});
    assert_refused("pair/target", CREDENTIALS_TARGET, "ca.crt in \"pair/target\" expired on 2", "clock");
}

static void collect(void *log, const LogLine *line)
{
    g_string_append(log, line->text);
}

/* Loads the target's credentials, and returns what that logged. */
static char *load_target(int64_t *days_left)
{
    GString *log = g_string_new(NULL);
    log_redirect(collect, log);
    g_autoptr(Credentials) credentials = credentials_load("pair/target", CREDENTIALS_TARGET, NULL);
    log_redirect(NULL, NULL);
    cr_assert_not_null(credentials);
    *days_left = (credentials->expires_at - time(NULL) + 3600) / 86400;
    return g_string_free(log, false);
}

Test(credentials, near_their_end_load_with_a_warning_about_what_ends_first)
{
    const struct {
        int authority_days, target_days;
        const char *warning;
    } cases[] = {{99, 29, "tls.crt in \"pair/target\" expires on 2"}, {5, 20, "ca.crt in"}, {99, 31, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        reissue_target((Validity){-1, cases[i].authority_days}, (Validity){-1, cases[i].target_days});
        int64_t days_left = 0;
        g_autofree char *log = load_target(&days_left);
        cr_assert_eq(days_left, MIN(cases[i].authority_days, cases[i].target_days));
        if (cases[i].warning)
            assert_contains(log, cases[i].warning);
        else
            cr_assert_str_empty(log);
    }
}

Test(credentials, may_be_read_by_a_group_but_draw_a_warning_if_by_everyone)
{
    int64_t days_left = 0;
    cr_assert_eq(chmod("pair/target/tls.key", 0640), 0);
    g_autofree char *quiet = load_target(&days_left);
    cr_assert_str_empty(quiet);
    cr_assert_eq(chmod("pair/target/tls.key", 0644), 0);
    g_autofree char *log = load_target(&days_left);
    assert_contains(log, "chmod o= 'pair/target/tls.key'");
}

Test(credentials, that_have_expired_load_again_after_renewal)
{
    Validity past = {-9, -1};
    g_autoptr(Authority) authority = authority_new(past, NULL);
    g_autoptr(Credentials) issued = authority_issue(authority, CREDENTIALS_TARGET, "target", NULL, past, NULL);
    g_autofree char *key = authority_key(authority);
    cr_assert_eq(rename("pair/source", "elsewhere"), 0);
    scratch_write("pair/authority/ca.crt", issued->authority);
    scratch_write("pair/authority/ca.key", key);
    scratch_write("pair/target/ca.crt", issued->authority);
    scratch_write("pair/target/tls.crt", issued->certificate);
    scratch_write("pair/target/tls.key", issued->key);
    assert_refused("pair/target", CREDENTIALS_TARGET, "expired", "--renew");

    g_auto(GStrv) names = pairing_renew("pair", NULL);
    int64_t days_left = 0;
    g_autofree char *log = load_target(&days_left);
    cr_assert_eq(days_left / 365, 10);
}

Test(credentials, from_before_and_after_a_renewal_trust_each_other)
{
    copy_file("pair/source/ca.crt", "old-ca.crt");
    copy_file("pair/target/tls.crt", "old-tls.crt");
    g_auto(GStrv) names = pairing_renew("pair", NULL);
    cr_assert_not_null(names);
    copy_file("old-ca.crt", "pair/source/ca.crt");
    copy_file("old-tls.crt", "pair/target/tls.crt");
    g_autoptr(Credentials) source = credentials_load("pair/source", CREDENTIALS_SOURCE, NULL);
    g_autoptr(Credentials) target = credentials_load("pair/target", CREDENTIALS_TARGET, NULL);
    cr_assert(source && target);
    cr_assert_str_neq(source->authority, target->authority);
}
