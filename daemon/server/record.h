/* A table of a struct's members carries it to and from SQL and JSON, so that only those edges know
 * a name as text. NULL, or null, stands for 0, false, NaN, "" or a NULL string. */
#pragma once

#include <sqlite3.h>
#include <stddef.h>

#include "base/json.h"

typedef enum FieldType {
    FIELD_INTEGER, /* int64_t */
    FIELD_FLAG,    /* bool */
    FIELD_REAL,    /* double */
    FIELD_TEXT,    /* an array of char */
    FIELD_STRING,  /* char *, which the struct owns */
    FIELD_CHOICE,  /* an enum, stored by name; an unknown name leaves it as it is */
} FieldType;

/* Tables end with {0}. */
typedef struct Field {
    const char *name; /* of a column or a parameter; in JSON it may be a dotted path */
    FieldType type;
    size_t offset, size;
    const char *const *choices; /* ends with NULL */
} Field;

/* clang-format off */
#define FIELD_TYPE_OF(member)                                                                      \
    _Generic(&(member), int64_t *: FIELD_INTEGER, bool *: FIELD_FLAG, double *: FIELD_REAL,        \
             char (*)[sizeof(member)]: FIELD_TEXT, char **: FIELD_STRING)
#define FIELD_AS(name, Struct, member)                                                             \
    {name, FIELD_TYPE_OF(((Struct *)NULL)->member), offsetof(Struct, member),                      \
     sizeof(((Struct *)NULL)->member)}
#define FIELD(Struct, member) FIELD_AS(#member, Struct, member)
#define FIELD_AMONG(names, Struct, member)                                                         \
    {#member, FIELD_CHOICE, offsetof(Struct, member), sizeof(int), names}
/* clang-format on */

typedef struct Record {
    const Field *fields;
    void *object;
} Record;

/* Every :name of the statement must be a field. */
void record_bind(sqlite3_stmt *statement, Record record);

/* Every column of the statement's row must be a field. */
void record_read_row(Record record, sqlite3_stmt *statement);

void record_read_json(Record record, const json_t *json);
json_t *record_to_json(const Field *fields, const void *object);

/* Copies the fields, and nothing else, into a struct that is zeroed. */
void record_copy(Record to, const void *from);

/* Frees the strings. */
void record_clear(Record record);

/* Compact JSON for a string field; NULL gives NULL. */
char *record_dump(const json_t *json);
