#include "forecast/resting.h"

#include "base/json.h"
#include "data/origins.h"

#define NAME "resting"

/* A record is this, and then the forecast's arrays. */
typedef struct Head {
    Time origin;
    double factor;
    int32_t author;
    uint32_t rivals; /* a bit for each that it has */
} Head;

/* Where each array begins in a record. */
typedef struct Layout {
    size_t times, frames, scales, levels, known, size;
    size_t of_levels; /* the bytes of one member's; the model's come first, and then each rival's */
} Layout;

static Layout layout_of(const Model *model) {
    size_t horizon = (size_t)model->job.horizon;
    size_t known = sizeof(float) * horizon * (size_t)model->network->shape.known.count;
    Layout l = {.times = sizeof(Head), .of_levels = sizeof(double) * (size_t)model_outputs(model)};
    l.frames = l.times + sizeof(Time) * horizon;
    l.scales = l.frames + sizeof(Frame) * horizon;
    l.levels = l.scales + sizeof(double) * horizon;
    l.known = l.levels + (1 + MEMBER_COUNT) * l.of_levels;
    l.size = l.known + CEIL_DIV(known, sizeof(double)) * sizeof(double);
    return l;
}

static void write_record(char *record, const Forecast *f, Layout l) {
    size_t horizon = (size_t)f->model->job.horizon;
    Head head = {.origin = f->panel->times[f->row], .factor = f->factor, .author = f->author};
    memset(record, 0, l.size);
    memcpy(record + l.times, f->times, sizeof(Time) * horizon);
    memcpy(record + l.known, f->known,
           sizeof(float) * horizon * (size_t)f->model->network->shape.known.count);
    if (f->author != BY_NOBODY) {
        memcpy(record + l.frames, f->frames, sizeof(Frame) * horizon);
        memcpy(record + l.scales, f->scales, sizeof(double) * horizon);
        memcpy(record + l.levels, f->levels, l.of_levels);
    }
    for (int m = 0; m < MEMBER_COUNT; m++) {
        if (f->rivals[m]) {
            head.rivals |= BIT(m);
            memcpy(record + l.levels + (1 + m) * l.of_levels, f->rivals[m], l.of_levels);
        }
    }
    memcpy(record, &head, sizeof head);
}

void resting_offer(Resting *r, const Forecast *f) {
    if (f->panel->times[f->row] < r->before) {
        Layout l = layout_of(r->model);
        int index = names_add(&r->symbols, f->symbol->name);
        r->records = g_realloc_n(r->records, (size_t)r->symbols.count, l.size);
        write_record(r->records + index * l.size, f, l);
    }
}

static const char *find_record(const Resting *r, const PanelSymbol *symbol) {
    int index = names_find(&r->symbols, symbol->name);
    return index < 0 ? NULL : r->records + index * layout_of(r->model).size;
}

bool resting_has(const Resting *r, const Panel *p, const PanelSymbol *s) {
    const Head *head = (const void *)find_record(r, s);
    int64_t last = head ? origins_last(p, s, s->first + s->count) : -1;
    return last >= 0 && p->times[last] == head->origin;
}

Forecast resting_forecast(const Resting *r, const Panel *p, const PanelSymbol *s) {
    Layout l = layout_of(r->model);
    const char *record = find_record(r, s);
    const Head *head = (const void *)record;
    Forecast f = {.model = r->model,
                  .panel = p,
                  .symbol = s,
                  .row = panel_row_at(p, s, head->origin),
                  .author = (Author)head->author,
                  .factor = head->factor,
                  .times = (const void *)(record + l.times),
                  .known = (const void *)(record + l.known),
                  .frames = (const void *)(record + l.frames),
                  .scales = (const void *)(record + l.scales),
                  .levels = (const void *)(record + l.levels)};
    for (int m = 0; m < MEMBER_COUNT; m++) {
        if (head->rivals & BIT(m)) {
            f.rivals[m] = (const void *)(record + l.levels + (1 + m) * l.of_levels);
        }
    }
    return f;
}

static Tensor view_of(const Resting *r) {
    int64_t words = (int64_t)(layout_of(r->model).size / sizeof(int32_t));
    return tensor_wrap(r->records, DTYPE_I32, SHAPE(r->symbols.count, words));
}

void resting_store(TensorFile *file, const Resting *r) {
    if (r->symbols.count > 0) {
        tensor_file_set_json(file, NAME, names_to_json(&r->symbols));
        tensor_file_add(file, NAME, view_of(r));
    }
}

bool resting_restore(Resting *r, const TensorFile *file) {
    json_auto_t *symbols = tensor_file_get_json(file, NAME);
    names_from_json(&r->symbols, symbols);
    if (r->symbols.count == 0) {
        return true;
    }
    Tensor stored = tensor_file_find(file, NAME);
    size_t size = layout_of(r->model).size * (size_t)r->symbols.count;
    if (tensor_is_none(stored) || stored.type != DTYPE_I32 ||
        (size_t)tensor_count(stored) * sizeof(int32_t) != size) {
        return false;
    }
    r->records = g_memdup2(tensor_data(stored), size);
    return true;
}

void resting_free(Resting *r) {
    names_free(&r->symbols);
    g_clear_pointer(&r->records, g_free);
}
