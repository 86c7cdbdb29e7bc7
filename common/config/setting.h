/* A setting's field in an agent's options. Flags, files and defaults all reach it through here. */
#pragma once

#include "common/config/program.h"

/* Sets a zeroed field to the setting's default. */
void setting_init(const Setting *setting, void *options);

/* Parses `text` and stores it. A list gains it as an entry. The message does not name the setting. */
MUST_CHECK bool setting_store(const Setting *setting, void *options, const char *text, GError **error);

void setting_empty_list(const Setting *setting, void *options);

/* Adds a record with its defaults to a list of them, and returns it to stand as the options of its keys. */
void *setting_add_record(const Setting *setting, void *options, const char *place);

/* Whether the field is text that was not given, or a list without entries. */
bool setting_is_missing(const Setting *setting, void *options);

/* Frees what the field holds. */
void setting_clear(const Setting *setting, void *options);

/* The default as a user would type it, or NULL. */
char *setting_preset(const Setting *setting);
