#include "agent-target/ledger/properties.h"

#include <criterion/criterion.h>

#define PROPERTIES_OF(...) properties_read(NULL, (char *const *)(const char *const[]){__VA_ARGS__, NULL}, NULL)

Test(properties, default_to_batches_of_1000_a_cache_of_25_and_no_cap)
{
    g_autoptr(Properties) properties = PROPERTIES_OF(NULL);
    cr_assert_eq(properties->fetch_count, 1000);
    cr_assert_eq(properties->max_cache, 25);
    cr_assert_eq(properties_error_cap(properties, "public.t"), PROPERTIES_NO_CAP);
}

Test(properties, take_the_last_setting_of_a_name_in_any_case)
{
    g_autoptr(Properties) properties =
        PROPERTIES_OF("BULK_MAX_CACHE=3", " bulk_max_cache = 010", "APPSRV_FETCH_COUNT_BULK=1");
    cr_assert_eq(properties->max_cache, 10);
    cr_assert_eq(properties->fetch_count, 1);
}

Test(properties, give_a_table_its_own_cap_before_the_general_one)
{
    g_autoptr(Properties) properties = PROPERTIES_OF("BULK_MAX_ERRORS.public.t=0", "BULK_MAX_ERRORS=7");
    cr_assert_eq(properties_error_cap(properties, "public.t"), 0);
    cr_assert_eq(properties_error_cap(properties, "public.T"), 7);
    cr_assert_eq(properties_error_cap(properties, "other.t"), 7);
}

Test(properties, keep_a_tables_name_as_it_is_written)
{
    g_autoptr(Properties) properties = PROPERTIES_OF("bulk_max_errors.Sales.a=b.c=2");
    cr_assert_eq(properties_error_cap(properties, "Sales.a=b.c"), 2);
    cr_assert_str_eq(properties_table_of("BULK_MAX_ERRORS.Sales.a=b.c"), "Sales.a=b.c");
    cr_assert_null(properties_table_of("BULK_MAX_ERRORS"));
}

static void assert_refused(const char *setting, const char *named)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Properties) properties = properties_read(NULL, (char *[]){(char *)setting, NULL}, &error);
    cr_assert_null(properties, "%s was accepted", setting);
    cr_assert(error_is(error, ERROR_REFUSED));
    cr_assert_not_null(strstr(error->message, named), "%s", error->message);
}

Test(properties, refuse_a_value_that_is_no_fitting_number)
{
    assert_refused("BULK_MAX_ERRORS=ten", "ten");
    assert_refused("BULK_MAX_ERRORS=1,000", "1,000");
    assert_refused("BULK_MAX_ERRORS=-1", "-1");
    assert_refused("BULK_MAX_ERRORS=", "BULK_MAX_ERRORS");
    assert_refused("BULK_MAX_ERRORS", "no value");
    assert_refused("BULK_MAX_ERRORS.public.t=1.5", "public.t");
    assert_refused("BULK_MAX_CACHE=0", "BULK_MAX_CACHE");
    assert_refused("APPSRV_FETCH_COUNT_BULK=0", "APPSRV_FETCH_COUNT_BULK");
}

Test(properties, refuse_a_name_that_would_have_no_effect)
{
    assert_refused("BULK_MAX_ERROR=1", "BULK_MAX_ERROR");
    assert_refused("BULK_MAX_ERRORS.t=1", "BULK_MAX_ERRORS.t");
    assert_refused("BULK_MAX_CACHE.public.t=1", "BULK_MAX_CACHE.public.t");
}
