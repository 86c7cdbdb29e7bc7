/* Turns binary values of built-in types and of enums into COPY's text, with the target database's help. */
#pragma once

#include "common/base/stop.h"
#include "common/pg/copy.h"
#include "common/rpc/messages.h"

typedef struct Printer Printer;

/* It connects only if it meets a value that is not text already. */
Printer *printer_new(const char *conninfo, const Stop *stop);
void printer_free(Printer *printer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Printer, printer_free)

/* Replaces each field with its escaped text, which lasts until printer_clear. */
MUST_CHECK bool printer_print(Printer *printer, const WireColumn *column, CopyField *fields, size_t count,
                              GError **error);
void printer_clear(Printer *printer);
