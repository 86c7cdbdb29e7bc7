/* Making, reading and checking strings. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <string.h>

char *text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The contents of a file, which are empty if it does not exist. */
char *text_of_file(const char *path);

/* Patterns are Perl's regular expressions, in which ^ and $ match at each line. */
int text_count(const char *subject, const char *pattern);

/* The first group of the first match, which must exist. */
char *text_capture(const char *subject, const char *pattern);

/* What jq prints for `filter`, compact and without the last newline. */
char *text_query(const char *json, const char *filter);

#define assert_contains(subject, part) ASSERT_TEXT(subject, part, strstr(seen, wanted), "does not contain")
#define assert_lacks(subject, part) ASSERT_TEXT(subject, part, !strstr(seen, wanted), "contains")
#define assert_matches(subject, pattern) ASSERT_TEXT(subject, pattern, text_count(seen, wanted) > 0, "does not match")
#define assert_text(subject, expected) ASSERT_TEXT(subject, expected, strcmp(seen, wanted) == 0, "is not")

#define ASSERT_TEXT(subject, expectation, holds, complaint)                                                            \
    do {                                                                                                               \
        const char *seen = (subject), *wanted = (expectation);                                                         \
        cr_assert(holds, "%s %s \"%s\":\n%s", #subject, complaint, wanted, seen);                                      \
    } while (0)

/* In a function whose last parameters are `format, ...`: the string that they make. */
#define FORMATTED(format)                                                                                              \
    __extension__({                                                                                                    \
        va_list values;                                                                                                \
        va_start(values, format);                                                                                      \
        char *formatted = g_strdup_vprintf(format, values);                                                            \
        va_end(values);                                                                                                \
        formatted;                                                                                                     \
    })
