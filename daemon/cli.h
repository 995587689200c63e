/* The command line of all three programs: tables of options and commands drive parsing and help. */
#pragma once

#include <stdint.h>

#include "base/date.h"
#include "base/error.h"

enum { MAX_OPTIONS_GIVEN = 128, ANY_NUMBER = 1 << 30 };

typedef struct Option {
    const char *name;
    const char *value; /* what help calls it; NULL for a flag */
    const char *help;
} Option;

typedef struct Arguments {
    char **operands;
    int operand_count;
    struct {
        const char *name, *value;
    } given[MAX_OPTIONS_GIVEN];
    int given_count;
} Arguments;

typedef struct Command {
    const char *name; /* "" for a program that is one command */
    const char *operands;
    int least, most;
    const char *options; /* names, separated by spaces; a * after one makes it required */
    const char *summary;
    bool (*run)(const Arguments *arguments, Error *error);
    bool is_internal; /* it is left out of the program's help, and still has its own */
} Command;

/* Both tables end with {0}. */
typedef struct Program {
    const char *name, *summary;
    const Option *options;
    const Command *commands;
} Program;

/* Runs the command, reports its error, and returns the exit status. */
int cli_main(const Program *program, int argc, char **argv);

/* The option's last value, "" for a flag that was given, or `fallback`. */
const char *cli_text(const Arguments *arguments, const char *name, const char *fallback);
bool cli_flag(const Arguments *arguments, const char *name);

/* Every value of a repeated option. Returns how many. */
int cli_all(const char *values[MAX_OPTIONS_GIVEN], const Arguments *arguments, const char *name);

/* These leave the value as it is when the option was not given. With `end_of_day`, a date
 * without a time means its last second. */
bool cli_integer(int64_t *value, const Arguments *arguments, const char *name, int64_t least,
                 int64_t most, Error *error);
bool cli_time(Time *time, const Arguments *arguments, const char *name, bool end_of_day,
              Error *error);
bool cli_span(double *seconds, const Arguments *arguments, const char *name, Error *error);

/* The position of the value among `choices`, which ends with NULL. */
bool cli_choice(int *choice, const Arguments *arguments, const char *name,
                const char *const *choices, Error *error);
