/* What an import is told, where it would otherwise find out or refuse. */
#pragma once

typedef enum Duplicates { DUPLICATES_REFUSE, DUPLICATES_FIRST, DUPLICATES_LAST } Duplicates;

enum { DETECT = -1 };

typedef struct ImportOptions {
    const char *database; /* NULL for a dry run */
    const char *symbol;   /* for a file of one series; or NULL */
    const char *table;    /* the one sheet or list to read; or NULL */
    const char *columns;  /* names, separated by commas, in place of the file's; or NULL */
    const char *timezone; /* of times that state none; or NULL */
    const char *encoding; /* iconv's name for that of text files; or NULL */
    int order;            /* an Order, or DETECT */
    int mark;             /* a Mark, or DETECT */
    Duplicates duplicates;
    void (*on_progress)(const char *name, double share); /* or NULL */
} ImportOptions;
