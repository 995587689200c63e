#include "daemon/server/marks.h"

#include "daemon/server/record.h"

#define NEARLY_ALL 0.9

static const Field marks_fields[] = {
    FIELD(Marks, fingerprint), FIELD(Marks, overdue), FIELD(Marks, missed), {0}};

void marks_read(Marks *marks, const json_t *probe) {
    marks_clear(marks);
    record_read_json((Record){marks_fields, marks}, probe);
    marks->last = json_incref(json_object_get(probe, "last"));
}

void marks_clear(Marks *marks) {
    json_decref(marks->last);
    *marks = (Marks){0};
}

char *marks_to_text(const Marks *marks) {
    json_auto_t *json = record_to_json(marks_fields, marks);
    json_object_set(json, "last", marks->last);
    return record_dump(json);
}

Marks marks_from_text(const char *text) {
    json_auto_t *json = json_loads(text, 0, NULL);
    Marks marks = {0};
    marks_read(&marks, json);
    return marks;
}

bool marks_have_new_bars(const Marks *marks, const Marks *earlier) {
    const char *symbol = NULL;
    json_t *last = NULL;
    double fresh = 0;
    json_object_foreach(marks->last, symbol, last) {
        const json_t *before = json_object_get(earlier->last, symbol);
        if (!before || json_integer_value(last) > json_integer_value(before)) {
            fresh++;
        }
    }
    return fresh >= NEARLY_ALL * (double)json_object_size(marks->last);
}

bool marks_have_awaited_bars(const Marks *marks, const Marks *earlier) {
    double symbols = (double)json_object_size(marks->last);
    bool is_up_to_date = (double)marks->overdue <= (1 - NEARLY_ALL) * symbols;
    return marks_have_new_bars(marks, earlier) && (!earlier->missed || is_up_to_date);
}
