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
    g_autoptr(Credentials) issued = authority_issue(authority, CREDENTIALS_TARGET, NULL, of_target, NULL);
    scratch_write("pair/target/ca.crt", issued->authority);
    scratch_write("pair/target/tls.crt", issued->certificate);
    scratch_write("pair/target/tls.key", issued->key);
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
