#include "daemon/server/record.h"

#include <assert.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "config/settings.h"

static void *member_of(const void *object, const Field *field) {
    return (char *)object + field->offset;
}

static const Field *field_named(const Field *fields, const char *name) {
    while (fields->name && strcmp(fields->name, name) != 0) {
        fields++;
    }
    assert(fields->name);
    return fields;
}

static const char *text_of(const void *member, const Field *field) {
    if (field->type == FIELD_CHOICE) {
        return field->choices[*(const int *)member];
    }
    return field->type == FIELD_STRING ? *(char *const *)member : member;
}

static void set_text(void *member, const Field *field, const char *text) {
    if (field->type == FIELD_TEXT) {
        g_strlcpy(member, text ? text : "", field->size);
    } else if (field->type == FIELD_STRING) {
        g_free(*(char **)member);
        *(char **)member = g_strdup(text);
    } else if (settings_choose(field->choices, text) >= 0) {
        *(int *)member = settings_choose(field->choices, text);
    }
}

void record_bind(sqlite3_stmt *statement, Record record) {
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const Field *field =
            field_named(record.fields, sqlite3_bind_parameter_name(statement, i) + 1);
        const void *member = member_of(record.object, field);
        if (field->type == FIELD_INTEGER) {
            sqlite3_bind_int64(statement, i, *(const int64_t *)member);
        } else if (field->type == FIELD_FLAG) {
            sqlite3_bind_int(statement, i, *(const bool *)member);
        } else if (field->type == FIELD_REAL) {
            sqlite3_bind_double(statement, i, *(const double *)member);
        } else {
            sqlite3_bind_text(statement, i, g_strdup(text_of(member, field)), -1, g_free);
        }
    }
}

void record_read_row(Record record, sqlite3_stmt *statement) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const Field *field = field_named(record.fields, sqlite3_column_name(statement, i));
        void *member = member_of(record.object, field);
        bool is_null = sqlite3_column_type(statement, i) == SQLITE_NULL;
        if (field->type == FIELD_INTEGER) {
            *(int64_t *)member = sqlite3_column_int64(statement, i);
        } else if (field->type == FIELD_FLAG) {
            *(bool *)member = sqlite3_column_int(statement, i) != 0;
        } else if (field->type == FIELD_REAL) {
            *(double *)member = is_null ? NAN : sqlite3_column_double(statement, i);
        } else {
            set_text(member, field, (const char *)sqlite3_column_text(statement, i));
        }
    }
}

void record_read_json(Record record, const json_t *json) {
    for (const Field *field = record.fields; field->name; field++) {
        const json_t *value = json_at(json, field->name);
        void *member = member_of(record.object, field);
        if (field->type == FIELD_INTEGER) {
            *(int64_t *)member = json_integer_value(value);
        } else if (field->type == FIELD_FLAG) {
            *(bool *)member = json_is_true(value);
        } else if (field->type == FIELD_REAL) {
            *(double *)member = json_figure_value(value);
        } else {
            set_text(member, field, json_string_value(value));
        }
    }
}

static json_t *json_of(const void *member, const Field *field) {
    if (field->type == FIELD_INTEGER) {
        return json_integer(*(const int64_t *)member);
    }
    if (field->type == FIELD_FLAG) {
        return json_boolean(*(const bool *)member);
    }
    if (field->type == FIELD_REAL) {
        return json_figure(*(const double *)member);
    }
    const char *text = text_of(member, field);
    return field->type == FIELD_TEXT && !*text ? json_null() : json_text(text);
}

json_t *record_to_json(const Field *fields, const void *object) {
    json_t *json = json_object();
    for (const Field *field = fields; field->name; field++) {
        json_object_set_new(json, field->name, json_of(member_of(object, field), field));
    }
    return json;
}

void record_copy(Record to, const void *from) {
    for (const Field *field = to.fields; field->name; field++) {
        if (field->type == FIELD_STRING) {
            set_text(member_of(to.object, field), field, text_of(member_of(from, field), field));
        } else {
            memcpy(member_of(to.object, field), member_of(from, field), field->size);
        }
    }
}

void record_clear(Record record) {
    for (const Field *field = record.fields; field->name; field++) {
        if (field->type == FIELD_STRING) {
            set_text(member_of(record.object, field), field, NULL);
        }
    }
}

char *record_dump(const json_t *json) {
    char *dumped = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    char *text = g_strdup(dumped);
    free(dumped);
    return text;
}
