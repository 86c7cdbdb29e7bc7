#include "common/tls/pairing.h"
#include "common/tls/x509.h"
#include "tests/scratch.h"

TestSuite(pairing, .init = scratch_enter, .fini = scratch_leave);

static bool create(const char *folder, GError **error)
{
    g_auto(GStrv) hosts = g_strsplit("db.example.org 192.0.2.7 2001:db8::7", " ", -1);
    return pairing_create(folder, hosts, error);
}

static X509 *read_certificate(const char *path)
{
    g_autoptr(BIO) file = BIO_new_file(path, "r");
    X509 *certificate = PEM_read_bio_X509(file, NULL, NULL, NULL);
    cr_assert_not_null(certificate, "%s", path);
    return certificate;
}

Test(pairing, names_each_host_and_no_other_in_the_source_certificate)
{
    cr_assert(create("deep/pair", NULL));
    g_autoptr(X509) source = read_certificate("deep/pair/source/tls.crt");
    cr_assert_eq(X509_check_host(source, "db.example.org", 0, 0, NULL), 1);
    cr_assert_eq(X509_check_ip_asc(source, "192.0.2.7", 0), 1);
    cr_assert_eq(X509_check_ip_asc(source, "2001:db8::7", 0), 1);
    cr_assert_eq(X509_check_host(source, "localhost", 0, 0, NULL), 0);
}

Test(pairing, gives_each_agent_one_use_and_no_power_to_sign)
{
    cr_assert(create("pair", NULL));
    g_autoptr(X509) source = read_certificate("pair/source/tls.crt");
    g_autoptr(X509) target = read_certificate("pair/target/tls.crt");
    cr_assert_eq(X509_get_extended_key_usage(source), XKU_SSL_SERVER);
    cr_assert_eq(X509_get_extended_key_usage(target), XKU_SSL_CLIENT);
    cr_assert(X509_check_ca(source) == 0 && X509_check_ca(target) == 0);
}

Test(pairing, is_valid_from_yesterday_for_ten_years)
{
    cr_assert(create("pair", NULL));
    const char *paths[] = {"pair/authority/ca.crt", "pair/source/tls.crt", "pair/target/tls.crt"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(X509) certificate = read_certificate(paths[i]);
        int days = 0;
        int seconds = 0;
        cr_assert(ASN1_TIME_diff(&days, &seconds, X509_get0_notBefore(certificate), NULL) && days == 1);
        cr_assert(ASN1_TIME_diff(&days, &seconds, NULL, X509_get0_notAfter(certificate)) && days / 365 == 10);
    }
}

Test(pairing, keeps_the_key_that_signed_it)
{
    cr_assert(create("pair", NULL));
    g_autoptr(BIO) file = BIO_new_file("pair/authority/ca.key", "r");
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(file, NULL, NULL, NULL);
    g_autoptr(X509) target = read_certificate("pair/target/tls.crt");
    cr_assert_eq(X509_verify(target, key), 1);
}

Test(pairing, hides_keys_from_other_users_whatever_the_umask)
{
    umask(0);
    cr_assert(create("pair", NULL));
    const char *keys[] = {"pair/authority/ca.key", "pair/source/tls.key", "pair/target/tls.key"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *folder = g_path_get_dirname(keys[i]);
        cr_assert_eq(scratch_mode(keys[i]), 0600);
        cr_assert_eq(scratch_mode(folder), 0700);
    }
}

Test(pairing, never_overwrites_a_pair)
{
    cr_assert(create("pair", NULL));
    g_autofree char *before = scratch_read("pair/source/tls.key");
    g_autoptr(GError) error = NULL;
    cr_assert_not(create("pair", &error));
    cr_assert(error_is(error, ERROR_REFUSED));
    g_autofree char *after = scratch_read("pair/source/tls.key");
    cr_assert_str_eq(before, after);
}

Test(pairing, leaves_nothing_beside_the_remains_of_another)
{
    cr_assert_eq(g_mkdir_with_parents("pair/authority", 0700), 0);
    cr_assert_not(create("pair", NULL));
    cr_assert(rmdir("pair/authority") == 0 && rmdir("pair") == 0);
}

Test(pairing, refuses_a_folder_that_cannot_be_made)
{
    scratch_write("file", "");
    g_autoptr(GError) error = NULL;
    cr_assert_not(create("file/pair", &error));
    cr_assert(error_is(error, ERROR_REFUSED));
    assert_contains(error_hint(error), "--out");
}

static void assert_named(const char *path, const char *expected)
{
    g_autoptr(X509) certificate = read_certificate(path);
    char name[80] = "";
    X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, name, sizeof name);
    cr_assert_str_eq(name, expected);
}

Test(pairing, lets_the_group_of_a_shared_folder_read_all_but_the_authority_whatever_the_umask)
{
    umask(077);
    cr_assert(mkdir("etc", 0700) == 0 && chmod("etc", S_ISGID | 0750) == 0);
    cr_assert(create("etc/tls", NULL) && pairing_add_client("etc/tls", "staging", NULL));
    g_auto(GStrv) names = pairing_renew("etc/tls", NULL);
    cr_assert_eq(scratch_mode("etc/tls"), 0750);
    cr_assert_eq(scratch_mode("etc/tls/source"), 0750);
    cr_assert_eq(scratch_mode("etc/tls/source/tls.crt"), 0644);
    cr_assert_eq(scratch_mode("etc/tls/source/tls.key"), 0640);
    cr_assert_eq(scratch_mode("etc/tls/staging/tls.key"), 0640);
    cr_assert_eq(scratch_mode("etc/tls/authority"), 0700);
    cr_assert_eq(scratch_mode("etc/tls/authority/ca.key"), 0600);
}

Test(pairing, adds_a_named_target_under_the_same_authority)
{
    cr_assert(create("pair", NULL) && pairing_add_client("pair", "staging", NULL));
    assert_named("pair/target/tls.crt", "target");
    assert_named("pair/staging/tls.crt", "staging");
    g_autoptr(Credentials) added = credentials_load("pair/staging", CREDENTIALS_TARGET, NULL);
    g_autofree char *trusted = scratch_read("pair/source/ca.crt");
    cr_assert_str_eq(added->authority, trusted);
}

Test(pairing, refuses_a_target_whose_name_is_taken_or_unfit_or_that_has_no_authority)
{
    cr_assert(create("pair", NULL));
    const char *cases[][3] = {
        {"pair", "target", "already exists"},
        {"pair", "source", "cannot be"},
        {"pair", "../up", "cannot be"},
        {"pair", "a b", "cannot be"},
        {"absent", "staging", "absent/authority/ca.crt"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_not(pairing_add_client(cases[i][0], cases[i][1], &error));
        cr_assert(error_is(error, ERROR_REFUSED));
        assert_contains(error->message, cases[i][2]);
    }
    assert_named("pair/target/tls.crt", "target");
}

Test(pairing, renews_every_certificate_with_its_name_hosts_and_key)
{
    cr_assert(create("pair", NULL) && pairing_add_client("pair", "staging", NULL));
    g_autoptr(X509) before = read_certificate("pair/source/tls.crt");
    g_auto(GStrv) names = pairing_renew("pair", NULL);
    g_autofree char *list = g_strjoinv(" ", names);
    cr_assert_str_eq(list, "source staging target");

    g_autoptr(X509) after = read_certificate("pair/source/tls.crt");
    cr_assert_neq(X509_cmp(before, after), 0);
    cr_assert_eq(EVP_PKEY_eq(X509_get0_pubkey(before), X509_get0_pubkey(after)), 1);
    cr_assert_eq(X509_check_host(after, "db.example.org", 0, 0, NULL), 1);
    assert_named("pair/staging/tls.crt", "staging");
}

Test(pairing, renews_nothing_if_a_certificate_is_of_another_authority)
{
    cr_assert(create("pair", NULL) && create("other", NULL) && rename("other/target", "pair/visitor") == 0);
    g_autofree char *before = scratch_read("pair/source/tls.crt");
    g_autoptr(GError) error = NULL;
    cr_assert_null(pairing_renew("pair", &error));
    assert_contains(error->message, "pair/visitor/tls.crt");
    g_autofree char *after = scratch_read("pair/source/tls.crt");
    cr_assert_str_eq(before, after);
}
