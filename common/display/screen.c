/*
 * The cursor rests at the top of the block, so that erasing the block needs no count of its lines. That count would
 * be wrong once a narrowed terminal had wrapped them.
 */
#include "common/display/screen.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"
#define CURSOR_UP "\033[A"

enum {
    USUAL_WIDTH = 80,
    USUAL_HEIGHT = 24,
};

bool screen_is_terminal(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void screen_measure(size_t *width, size_t *height)
{
    struct winsize size = {0};
    (void)ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    /* Some terminals wrap as soon as the last column is written. */
    *width = (size_t)(size.ws_col ? size.ws_col : USUAL_WIDTH) - 1;
    *height = (size_t)(size.ws_row ? size.ws_row : USUAL_HEIGHT) - 1;
}

/* Writes over the old block rather than erasing it first, which would flicker. */
static void append_block(GString *output, GStrv lines)
{
    size_t count = lines ? g_strv_length(lines) : 0;
    g_string_append_c(output, '\r');
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(output, "%s%s" ERASE_LINE, i > 0 ? "\n" : "", lines[i]);
    g_string_append(output, ERASE_BELOW "\r");
    for (size_t i = 1; i < count; i++)
        g_string_append(output, CURSOR_UP);
}

void screen_show(Screen *screen, GStrv lines)
{
    if (!screen->block && !lines)
        return;
    g_strfreev(screen->block);
    screen->block = lines;
    g_autoptr(GString) output = g_string_new(NULL);
    append_block(output, lines);
    (void)fputs(output->str, stderr);
}

void screen_print(const Screen *screen, const char *text)
{
    /* The first line is erased on its own, because erasing from the top corner makes tmux keep a copy of it all. */
    g_autoptr(GString) output = g_string_new(screen->block ? "\r" ERASE_LINE "\n" ERASE_BELOW CURSOR_UP : "");
    g_string_append_printf(output, "%s\n", text);
    if (screen->block)
        append_block(output, screen->block);
    (void)fputs(output->str, stderr);
}
