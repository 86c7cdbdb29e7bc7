#include "common/display/figure.h"

#include <inttypes.h>
#include <string.h>

G_GNUC_PRINTF(1, 2) static Figure format_figure(const char *format, ...)
{
    Figure figure;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

Figure figure_count(uint64_t count)
{
    Figure digits = format_figure("%" PRIu64, count);
    Figure figure = {0};
    char *out = figure.text;
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *out++ = ',';
        *out++ = *digit;
    }
    return figure;
}

Figure figure_of(uint64_t count, const char *noun)
{
    return format_figure("%s %s%s", figure_count(count).text, noun, count == 1 ? "" : "s");
}

static Figure scaled(double amount, const char *unit)
{
    static const char *const PREFIXES[] = {"", "k", "M", "G", "T", "P"};
    size_t power = 0;
    for (; amount >= 999.95 && power + 1 < G_N_ELEMENTS(PREFIXES); power++)
        amount /= 1000;
    return format_figure("%.*f %s%s", power > 0 ? 1 : 0, amount, PREFIXES[power], unit);
}

Figure figure_bytes(uint64_t bytes)
{
    return scaled((double)bytes, "B");
}

Figure figure_bit_rate(double bytes_per_s)
{
    return scaled(bytes_per_s * 8, "bit/s");
}

Figure figure_duration(int64_t duration_ms)
{
    int64_t seconds = duration_ms / 1000;
    if (seconds < 10)
        return format_figure("%.1f s", (double)duration_ms / 1000);
    if (seconds < 60)
        return format_figure("%" PRId64 " s", seconds);
    if (seconds < 3600)
        return format_figure("%" PRId64 " min %02" PRId64 " s", seconds / 60, seconds % 60);
    return format_figure("%" PRId64 " h %02" PRId64 " min", seconds / 3600, seconds / 60 % 60);
}

Figure figure_percent(double share)
{
    return format_figure("%d%%", (int)(share * 100));
}
