#include "forecast/publish/bookmark.h"

#include "checkpoints/checksum.h"

enum { RUN_FIELDS = sizeof(TimeRun) / sizeof(int32_t) };

static void store_timetable(TensorFile *file, const Timetable *t) {
    tensor_file_set_json(file, "symbols", names_to_json(&t->symbols));
    tensor_file_add(file, "timetable",
                    tensor_wrap(t->runs->data, DTYPE_I32, SHAPE(t->runs->len, RUN_FIELDS)));
}

static bool read_timetable(Timetable *t, const TensorFile *file, Time end) {
    Tensor runs = tensor_file_find(file, "timetable");
    if (tensor_is_none(runs) || runs.type != DTYPE_I32) {
        return false;
    }
    *t = (Timetable){.end = end, .runs = g_array_new(false, false, sizeof(TimeRun))};
    g_array_append_vals(t->runs, tensor_data(runs), (guint)(tensor_count(runs) / RUN_FIELDS));
    json_auto_t *symbols = tensor_file_get_json(file, "symbols");
    return names_from_json(&t->symbols, symbols);
}

static bool restore(Bookmark *b, const TensorFile *file, const Model *model) {
    json_auto_t *place = tensor_file_get_json(file, "place");
    b->through = json_integer_at(place, "through");
    b->settled = json_integer_at(place, "settled");
    b->recent = (uint64_t)json_integer_at(place, "recent");
    b->whole = (uint64_t)json_integer_at(place, "whole");

    MemberFit regression = *model->members->regression;
    json_auto_t *state = tensor_file_get_json(file, "regression");
    bool ok = regression.member->load(&regression, state, file, &model->fit);
    b->regression = regression.state;

    json_auto_t *tracking = tensor_file_get_json(file, "tracking");
    ok = ok && calibration_state_restore(&b->calibration, file, tracking, &(Error){0});
    return ok && read_timetable(&b->timetable, file, b->settled) &&
           resting_restore(&b->resting, file);
}

bool bookmark_read(Bookmark *b, const char *path, const Model *model, const char *key) {
    *b = (Bookmark){
        .calibration = {.width = model->calibration.width, .sets = model->calibration.sets},
        .resting = {.model = model}};
    TensorFile file = {0};
    bool ok = checksum_read(&file, path, &(Error){0});
    ok = ok && g_strcmp0(tensor_file_get(&file, "key"), key) == 0 && restore(b, &file, model);
    tensor_file_free(&file);
    return ok;
}

bool bookmark_write(const Bookmark *b, const char *path, const Model *model, const char *key,
                    Error *error) {
    MemberFit regression = *model->members->regression;
    regression.state = b->regression;
    TensorFile file = {0};
    tensor_file_set(&file, "key", key);
    tensor_file_set_json(&file, "place",
                         json_pack("{sI sI sI sI}", "through", (json_int_t)b->through, "settled",
                                   (json_int_t)b->settled, "recent", (json_int_t)b->recent, "whole",
                                   (json_int_t)b->whole));
    tensor_file_set_json(&file, "regression",
                         regression.member->save(&file, &regression, &model->fit));
    calibration_state_store(&file, &b->calibration);
    store_timetable(&file, &b->timetable);
    resting_store(&file, &b->resting);
    bool ok = checksum_write(&file, "bookmark", path, error);
    tensor_file_free(&file);
    return ok;
}

void bookmark_exchange(Bookmark *b, Model *model) {
    MemberFit *member = &model->members->fits[MEMBER_regression];
    CalibrationState calibration = model->calibration;
    void *regression = member->state;
    model->calibration = b->calibration;
    member->state = b->regression;
    b->calibration = calibration;
    b->regression = regression;
}

void bookmark_free(Bookmark *b, const Model *model) {
    if (b->regression) {
        model->members->regression->member->free(b->regression);
    }
    calibration_state_free(&b->calibration);
    timetable_free(&b->timetable);
    resting_free(&b->resting);
    *b = (Bookmark){0};
}
