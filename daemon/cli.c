#include "daemon/cli.h"

#include <getopt.h>
#include <glib.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/libraries.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"

typedef enum Use { UNUSED, OPTIONAL, REQUIRED } Use;

static Use use_of(const Command *command, const Option *option) {
    size_t length = strlen(option->name);
    for (const char *word = command->options; *word; word += strspn(word, "* ")) {
        size_t size = strcspn(word, "* ");
        if (size == length && strncmp(word, option->name, length) == 0) {
            return word[size] == '*' ? REQUIRED : OPTIONAL;
        }
        word += size;
    }
    return UNUSED;
}

static const char *value_of(const Option *option) {
    return option->value ? option->value : "";
}

static void print_command_help(const Program *program, const Command *command) {
    printf("Usage: %s%s%s%s%s", program->name, *command->name ? " " : "", command->name,
           *command->operands ? " " : "", command->operands);
    for (const Option *option = program->options; option->name; option++) {
        if (use_of(command, option) == REQUIRED) {
            printf(" --%s%s%s", option->name, option->value ? " " : "", value_of(option));
        }
    }
    printf(" [OPTION...]\n\n%s.\n\nOptions:\n", command->summary);
    for (const Option *option = program->options; option->name; option++) {
        if (use_of(command, option) != UNUSED) {
            int used = printf("  --%s %s", option->name, value_of(option));
            printf("%*s  %s\n", used < 24 ? 24 - used : 0, "", option->help);
        }
    }
    printf("  %-22s  Show this help\n", "--help");
}

static void print_help(const Program *program) {
    printf("Usage: %s COMMAND [OPTION...]\n\n%s.\n\nCommands:\n", program->name, program->summary);
    for (const Command *command = program->commands; command->name; command++) {
        if (!command->is_internal) {
            printf("  %-10s  %s\n", command->name, command->summary);
        }
    }
    printf("\n`%s COMMAND --help` lists a command's options.\n"
           "Exit status: 0 done, 1 failed, 2 bad usage, job or data, 75 stopped and resumable.\n",
           program->name);
}

/* What getopt_long() returns for an operand, and for the first of the program's options. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

static struct option *list_long_options(const Program *program) {
    GArray *list = g_array_new(true, true, sizeof(struct option));
    for (const Option *option = program->options; option->name; option++) {
        struct option row = {.name = option->name,
                             .has_arg = option->value ? required_argument : no_argument,
                             .val = FIRST_OPTION + (int)(option - program->options)};
        g_array_append_val(list, row);
    }
    struct option help = {.name = "help", .val = 'h'};
    g_array_append_val(list, help);
    return (void *)g_array_free(list, false);
}

/* After getopt_long() has failed; `word` is the last that it took. */
static bool refuse_option(const Program *program, const char *word, Error *error) {
    if (optopt >= FIRST_OPTION) {
        const Option *option = &program->options[optopt - FIRST_OPTION];
        return error_input(error, "--%s %s; see --help", option->name,
                           option->value ? "needs a value" : "takes no value");
    }
    if (optopt) {
        return error_input(error, "there is no option -%c; see --help", optopt);
    }
    return error_input(error, "there is no option %s; see --help", word);
}

static bool add_option(Arguments *a, const Option *option, const char *value, Error *error) {
    if (a->given_count == MAX_OPTIONS_GIVEN) {
        return error_input(error, "there are more than %d options", MAX_OPTIONS_GIVEN);
    }
    a->given[a->given_count].name = option->name;
    a->given[a->given_count].value = value ? value : "";
    a->given_count++;
    return true;
}

/* Operands are gathered at the front of argv. */
static bool parse(Arguments *a, bool *help, const Program *program, int argc, char **argv,
                  Error *error) {
    g_autofree struct option *options = list_long_options(program);
    int found = 0;
    a->operands = argv + 1;
    while ((found = getopt_long(argc, argv, "-:h", options, NULL)) != -1) {
        if (found == OPERAND) {
            a->operands[a->operand_count++] = optarg;
        } else if (found == 'h') {
            *help = true;
        } else if (found < FIRST_OPTION) {
            return refuse_option(program, argv[optind - 1], error);
        } else if (!add_option(a, &program->options[found - FIRST_OPTION], optarg, error)) {
            return false;
        }
    }
    while (optind < argc) { /* those after "--" */
        a->operands[a->operand_count++] = argv[optind++];
    }
    return true;
}

static bool choose(const Command **chosen, Arguments *a, const Program *program, Error *error) {
    if (!*program->commands->name) {
        *chosen = program->commands;
        return true;
    }
    if (a->operand_count == 0) {
        return true;
    }
    const char *name = *a->operands++;
    const Command *nearest = program->commands;
    a->operand_count--;
    for (const Command *command = program->commands; command->name; command++) {
        if (text_distance(name, command->name) < text_distance(name, nearest->name)) {
            nearest = command;
        }
    }
    *chosen = nearest;
    return strcmp(name, nearest->name) == 0 ||
           error_input(error, "there is no command \"%s\"; did you mean \"%s\"?", name,
                       nearest->name);
}

static bool check(const Arguments *a, const Program *program, const Command *c, Error *error) {
    const char *name = *c->name ? c->name : program->name;
    for (const Option *option = program->options; option->name; option++) {
        Use use = use_of(c, option);
        if (use == UNUSED && cli_flag(a, option->name)) {
            return error_input(error, "%s takes no --%s; see --help", name, option->name);
        }
        if (use == REQUIRED && !cli_flag(a, option->name)) {
            return error_input(error, "%s needs --%s%s%s", name, option->name,
                               option->value ? " " : "", value_of(option));
        }
    }
    if (a->operand_count > c->most) {
        return error_input(error, "%s did not expect \"%s\"; see --help", name,
                           a->operands[c->most]);
    }
    return a->operand_count >= c->least ||
           error_input(error, "%s needs %s; see --help", name, c->operands);
}

static bool run(const Program *program, int argc, char **argv, Error *error) {
    Arguments arguments = {0};
    const Command *command = NULL;
    bool help = false;
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        printf("%s %s\n", program->name, TFTD_VERSION);
        return true;
    }
    if (argc > 1 && strcmp(argv[1], "help") == 0) {
        argv[1] = (char *)"--help";
    }
    if (!parse(&arguments, &help, program, argc, argv, error)) {
        return false;
    }
    if (!choose(&command, &arguments, program, error)) {
        return false;
    }
    if (!command) {
        print_help(program);
        return help || error_input(error, "name a command");
    }
    if (help) {
        print_command_help(program, command);
        return true;
    }
    if (!check(&arguments, program, command, error)) {
        return false;
    }
    return command->run(&arguments, error);
}

int cli_main(const Program *program, int argc, char **argv) {
    Error error = {0};
    libraries_start();
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit on file size then fails like any other */
    bool ok = run(program, argc, argv, &error);
    if (ok && (fflush(stdout) != 0 || ferror(stdout))) {
        ok = error_errno(&error, ERROR_FAILED, "cannot write the output");
    }
    if (ok) {
        return 0;
    }
    log_error("%s", error.message);
    return error.kind == ERROR_NONE ? ERROR_FAILED : (int)error.kind;
}

const char *cli_text(const Arguments *arguments, const char *name, const char *fallback) {
    for (int i = arguments->given_count - 1; i >= 0; i--) {
        if (strcmp(arguments->given[i].name, name) == 0) {
            return arguments->given[i].value;
        }
    }
    return fallback;
}

bool cli_flag(const Arguments *arguments, const char *name) {
    return cli_text(arguments, name, NULL) != NULL;
}

int cli_all(const char *values[MAX_OPTIONS_GIVEN], const Arguments *arguments, const char *name) {
    int count = 0;
    for (int i = 0; i < arguments->given_count; i++) {
        if (strcmp(arguments->given[i].name, name) == 0) {
            values[count++] = arguments->given[i].value;
        }
    }
    return count;
}

bool cli_integer(int64_t *value, const Arguments *arguments, const char *name, int64_t least,
                 int64_t most, Error *error) {
    const char *text = cli_text(arguments, name, NULL);
    return !text || (text_to_integer(value, text) && *value >= least && *value <= most) ||
           error_input(error,
                       "--%s must be a whole number from %" PRId64 " to %" PRId64 ", not "
                       "\"%s\"",
                       name, least, most, text);
}

bool cli_time(Time *time, const Arguments *arguments, const char *name, bool end_of_day,
              Error *error) {
    const char *text = cli_text(arguments, name, NULL);
    bool has_clock = true;
    if (text && !time_parse(time, &has_clock, text)) {
        return error_input(error,
                           "--%s must be like 2024-03-28 or \"2024-03-28 16:00:00\" (UTC), "
                           "not \"%s\"",
                           name, text);
    }
    if (end_of_day && !has_clock) {
        *time += DAY - 1;
    }
    return true;
}

bool cli_span(double *seconds, const Arguments *arguments, const char *name, Error *error) {
    const char *text = cli_text(arguments, name, NULL);
    return !text || span_parse(seconds, text) ||
           error_input(error, "--%s must be a span such as 30s, 15m or 2y, not \"%s\"", name, text);
}

bool cli_choice(int *choice, const Arguments *arguments, const char *name,
                const char *const *choices, Error *error) {
    const char *text = cli_text(arguments, name, NULL);
    if (!text) {
        return true;
    }
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *choice = i;
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return error_input(error, "--%s must be one of %s, not \"%s\"", name, list, text);
}
