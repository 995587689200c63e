#include "forecast/probe.h"

#include <xxhash.h>

#include "base/text.h"
#include "config/schedule.h"
#include "data/dataset.h"
#include "data/future.h"

static json_t *describe_probe(const Dataset *d, uint64_t job, const Zone *zone) {
    const Panel *p = &d->panel;
    json_t *marks = json_object();
    int overdue = 0;
    uint64_t hash = XXH3_64bits_withSeed(&job, sizeof job, d->fingerprint);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        json_t *name = json_text(s->name);
        if (dataset_is_active(d, s)) {
            json_put(&marks, json_string_value(name), json_integer(p->times[panel_last_row(s)]));
            overdue += future_due(p, s, zone) <= (Time)clock_now();
        }
        json_decref(name);
    }
    return json_pack("{ss so si}", "fingerprint", text_of_hash(hash).text, "last", marks, "overdue",
                     overdue);
}

static json_t *probe_dataset(const Dataset *d, Error *error) {
    uint64_t fingerprint = 0;
    Zone zone = {0};
    if (!job_fingerprint(&fingerprint, &d->job, error) ||
        !zone_load(&zone, schedule_zone_name(&d->job), error)) {
        return NULL;
    }
    json_t *found = describe_probe(d, fingerprint, &zone);
    zone_free(&zone);
    return found;
}

json_t *probe(const Job *job, Error *error) {
    Dataset d = {0};
    json_t *found =
        dataset_load_recent(&d, job, AS_OF_NOW, error) ? probe_dataset(&d, error) : NULL;
    dataset_free(&d);
    return found;
}
