/* For unit tests: a throw-away working directory, and assertions about text. */
#pragma once

#include <criterion/criterion.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRATCH_TEMPLATE "longhaul-unit-XXXXXX"

#define assert_contains(text, part) scratch_assert_contains(text, part, true, __LINE__)
#define assert_lacks(text, part) scratch_assert_contains(text, part, false, __LINE__)

static inline void scratch_assert_contains(const char *text, const char *part, bool wanted, int line)
{
    cr_assert(text && (strstr(text, part) != NULL) == wanted, "line %d: \"%s\" is %s:\n%s", line, part,
              wanted ? "missing from" : "unwanted in", text ? text : "(null)");
}

static inline char **scratch_path(void)
{
    static char *path;
    return &path;
}

/* A suite's .init. Each test is a process of its own, so it may change directory. */
static inline void scratch_enter(void)
{
    *scratch_path() = g_dir_make_tmp(SCRATCH_TEMPLATE, NULL);
    cr_assert(*scratch_path() && chdir(*scratch_path()) == 0);
}

static inline int scratch_remove(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                                 struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

/* A suite's .fini. */
static inline void scratch_leave(void)
{
    if (*scratch_path())
        nftw(*scratch_path(), scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(scratch_path(), g_free);
}

static inline void scratch_write(const char *path, const char *text)
{
    cr_assert(g_file_set_contents(path, text, -1, NULL), "%s", path);
}

static inline char *scratch_read(const char *path)
{
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "could not read %s", path);
    return text;
}

static inline unsigned scratch_mode(const char *path)
{
    struct stat status;
    cr_assert(stat(path, &status) == 0, "%s is missing", path);
    return status.st_mode & 0777U;
}

static inline size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at += strlen(part))
        count++;
    return count;
}
