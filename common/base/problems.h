/* Refusals that are collected, so that the user hears of them all at once. */
#pragma once

#include "common/base/error.h"

/* An array of GError that frees them. */
static inline GPtrArray *problems_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
}

/* Moves a refusal from `error` to `problems`, and returns true. Any other error stays, and gives false. */
static inline bool problems_note(GPtrArray *problems, GError **error)
{
    if (!error_is(*error, ERROR_REFUSED))
        return false;
    g_ptr_array_add(problems, g_steal_pointer(error));
    return true;
}
