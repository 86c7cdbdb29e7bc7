/* Standard error, with a block of lines that stays below whatever else is printed. */
#pragma once

#include "common/base/error.h"

/* A zeroed Screen shows no block. */
typedef struct {
    GStrv block;
} Screen;

/* Whether standard error is a terminal that can show a block. */
bool screen_is_terminal(void);

/* The most columns and lines that a block may take now. */
void screen_measure(size_t *width, size_t *height);

/* Replaces the block and takes `lines` over. NULL takes the block down. */
void screen_show(Screen *screen, GStrv lines);

/* Prints `text` and a newline above the block. */
void screen_print(const Screen *screen, const char *text);
