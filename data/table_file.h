/* A small table in a file, by named columns, through the importer's readers: CSV, .xlsx or JSON,
 * packed or not, as spreadsheets save them. No row is skipped: a cell that cannot be read is an
 * error. */
#pragma once

#include "base/date.h"
#include "base/error.h"

typedef enum FileColumnType { FILE_TEXT, FILE_NUMBER, FILE_TIME } FileColumnType;

/* Names match in any case; "symbol" and "time" match their synonyms too. At most one is a time. */
typedef struct FileColumn {
    const char *name;
    FileColumnType type;
    bool optional;
} FileColumn;

typedef struct FileValue {
    bool missing;     /* the file lacks this optional column */
    const char *text; /* valid during the visit */
    double number;
    Time time;
} FileValue;

/* There is a value for each column. An error gets the file's name and the line. */
typedef bool FileRowVisitor(void *context, const FileValue *values, Error *error);

bool table_file_read(const char *path, const FileColumn *columns, int count, FileRowVisitor *visit,
                     void *context, Error *error);
