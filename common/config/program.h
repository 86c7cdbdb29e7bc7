/* What an agent can be asked: the tables that drive its flags, defaults, help and configuration file. */
#pragma once

#include "common/base/error.h"

/* Each says what type the setting's field has. */
typedef enum {
    SETTING_TEXT,     /* const char * */
    SETTING_ADDRESS,  /* const char *, as address_normalize gives it */
    SETTING_NUMBER,   /* int64_t */
    SETTING_DURATION, /* int64_t, in milliseconds */
    SETTING_RATE,     /* int64_t, in bytes a second, and 0 for no limit */
    SETTING_SWITCH,   /* bool */
    SETTING_LIST,     /* GStrv */
    SETTING_RECORDS,  /* GPtrArray * of records. It has no flag: only the file can give it. */
} SettingKind;

/* A set of commands, by their places in the program's table: FOR(COPY) | FOR(RETRY). */
#define FOR(command) (1U << (unsigned)(command))

typedef struct Setting Setting;

/* One entry of a list of records. It is a struct that begins with `char *place`, which is set to FILE:LINE. */
typedef struct {
    const Setting *keys; /* Of any kind but records. They end with one that has no name. */
    size_t size;
    GDestroyNotify free;
} RecordType;

struct Setting {
    const char *name;        /* The flag without its dashes, and the key in the file. */
    const char *placeholder; /* Stands for the value in help. A switch has none. */
    SettingKind kind;
    size_t offset; /* Of its field in the agent's options. */
    unsigned commands;
    const char *help;

    bool required;
    const char *unless[2];      /* Settings that make a required one needless. */
    const char *preset;         /* The default, as a user would type it. */
    char *(*find_preset)(void); /* The same, for one that depends on the environment. */
    int64_t min, max;           /* Of a number or a duration. */
    bool may_be_none;           /* A number that may be "none", which is stored as -1. */
    bool needs_port;            /* An address that has no default port. */
    const RecordType *record;

    bool (*check)(const char *entry, GError **error); /* Refuses a bad text, or entry of a list. */
    bool extends_file;                                /* Flags add to the file's list instead of replacing it. */
    bool flag_only;     /* As a key, another command that shares the file would seem to obey it. */
    bool takes_several; /* One flag may be followed by several entries. */
};

typedef struct {
    const char *name;
    const char *summary;     /* One line, for the list of commands. */
    const char *description; /* A paragraph, for its own help. */
    const char *argument;    /* Stands for its one optional argument in help, or NULL if it takes none. */
    const char *examples[4]; /* What follows the command's name. The first is also shown in the program's help. */
    const char *action;      /* Stands for a word that comes before that argument, if there is one. */
} Command;

/* Both tables end with an entry that has no name. */
typedef struct {
    const char *name;
    const char *description;
    const Command *commands;
    const Setting *settings;
    const char *exit_statuses[EXIT_INCOMPLETE + 1]; /* What each means, or NULL for one that is not used. */

    /* For the manual. */
    const char *summary; /* A few words. */
    const char *service; /* A paragraph on running it under systemd. */
    const char *see_also;
} Program;

static inline bool program_offers(const Program *program, const Command *command, const Setting *setting)
{
    return (setting->commands & FOR(command - program->commands)) != 0;
}

static inline bool program_offers_flag(const Program *program, const Command *command, const Setting *setting)
{
    return setting->kind != SETTING_RECORDS && program_offers(program, command, setting);
}

static inline size_t count_settings(const Setting *settings)
{
    size_t count = 0;
    while (settings[count].name)
        count++;
    return count;
}
