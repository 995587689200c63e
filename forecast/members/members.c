#include "forecast/members/members.h"

#include <glib.h>

#include "base/json.h"
#include "data/target/kinds.h"
#include "forecast/members/residuals.h"

#define DECLARE(id) extern const Member member_##id;
#define ROW(id) &member_##id,
MEMBERS(DECLARE)
static const Member *const table[] = {MEMBERS(ROW)};

_Static_assert((int)MEMBER_COUNT <= (int)MAX_MEMBERS, "the panel has room for each member");

static int index_of(const char *id) {
    for (int i = 0; i < MEMBER_COUNT && id; i++) {
        if (strcmp(table[i]->id, id) == 0) {
            return i;
        }
    }
    return -1;
}

const Member *members_baseline_of(const Job *job) {
    return table[index_of(target_kind_of(job)->baseline)];
}

static Members *create(const Job *job) {
    Members *members = g_new0(Members, 1);
    members->horizon = job->horizon;
    members->quantile_count = job->quantiles.count;
    return members;
}

static int64_t parameter_count(const MemberFit *self, const Fit *fit) {
    return (int64_t)(1 + fit->symbols.count) * self->width;
}

static int64_t output_count(const Members *members) {
    return (int64_t)members->horizon * members->quantile_count;
}

static MemberFit *add(Members *members, int index, const Job *job, const Fit *fit) {
    MemberFit *self = &members->fits[index];
    const Member *member = table[index];
    if (self->member) {
        return self;
    }
    *self = (MemberFit){.member = member,
                        .all = members,
                        .index = index,
                        .width = member->step_parameters * job->horizon + member->fixed_parameters};
    self->parameters = g_new0(double, parameter_count(self, fit) + 1);
    if (member->forecast) {
        self->quantiles = g_new0(double, output_count(members));
    }
    if (member->forecast && job->risk.levels.count > 0) {
        self->tails = g_new0(double, output_count(members));
    }
    return self;
}

static Members *choose(const Panel *panel) {
    const Job *job = panel->job;
    Members *members = create(job);
    members->baseline = add(members, index_of(panel->kind->baseline), job, panel->fit);
    members->regression = add(members, MEMBER_regression, job, panel->fit);
    members->anchor = job->target.anchor
                          ? members->regression
                          : add(members, index_of(panel->kind->unanchored), job, panel->fit);
    for (int i = 0; i < MEMBER_COUNT; i++) {
        if (table[i]->suits && table[i]->suits(panel)) {
            add(members, i, job, panel->fit);
        }
    }
    return members;
}

Members *members_fit(Panel *panel, const FitDates *dates) {
    Members *members = choose(panel);
    for (MemberFit *self = members->fits; self < members->fits + MEMBER_COUNT; self++) {
        if (!self->member) {
            continue;
        }
        if (self->member->fit) {
            self->member->fit(self, panel, dates);
        }
        if (self->member->update) {
            self->member->update(self, panel);
        }
        bool has_quantiles =
            !self->quantiles || residuals_fit(self, panel, dates->split.validation);
        if (!has_quantiles && self == members->baseline) {
            members_free(members);
            return NULL;
        }
    }
    return members;
}

void members_update(const Members *members, Panel *panel) {
    for (const MemberFit *self = members->fits; self < members->fits + MEMBER_COUNT; self++) {
        if (self->member && self->member->update) {
            self->member->update(self, panel);
        }
    }
}

static json_t *save_one(TensorFile *file, const MemberFit *self, const Fit *fit) {
    json_t *json =
        json_pack("{so}", "parameters", json_figures(self->parameters, parameter_count(self, fit)));
    if (self->quantiles) {
        json_put(&json, "quantiles", json_figures(self->quantiles, output_count(self->all)));
    }
    if (self->tails) {
        json_put(&json, "tails", json_figures(self->tails, output_count(self->all)));
    }
    if (self->member->save) {
        json_put(&json, "state", self->member->save(file, self, fit));
    }
    return json;
}

json_t *members_save(TensorFile *file, const Members *members, const Fit *fit) {
    json_t *fits = json_object();
    for (const MemberFit *self = members->fits; self < members->fits + MEMBER_COUNT; self++) {
        if (self->member) {
            json_put(&fits, self->member->id, save_one(file, self, fit));
        }
    }
    return json_pack("{ss ss so}", "baseline", members->baseline->member->id, "anchor",
                     members->anchor->member->id, "fits", fits);
}

static bool load_one(MemberFit *self, const json_t *json, const TensorFile *file, const Fit *fit) {
    int64_t outputs = output_count(self->all);
    if (!json_figures_read(self->parameters, parameter_count(self, fit),
                           json_at(json, "parameters"))) {
        return false;
    }
    if (self->quantiles &&
        !json_figures_read(self->quantiles, outputs, json_at(json, "quantiles"))) {
        return false;
    }
    if (self->tails && !json_figures_read(self->tails, outputs, json_at(json, "tails"))) {
        return false;
    }
    return !self->member->load || self->member->load(self, json_at(json, "state"), file, fit);
}

/* One that gives frames; or NULL. */
static const MemberFit *find_framer(const Members *members, const char *id) {
    int index = index_of(id);
    return index >= 0 && members->fits[index].quantiles ? &members->fits[index] : NULL;
}

Members *members_load(const json_t *json, const TensorFile *file, const Job *job, const Fit *fit) {
    Members *members = create(job);
    const char *id = NULL;
    json_t *own = NULL;
    bool is_whole = true;
    json_object_foreach(json_at(json, "fits"), id, own) {
        int index = index_of(id);
        is_whole =
            is_whole && index >= 0 && load_one(add(members, index, job, fit), own, file, fit);
    }
    members->baseline = find_framer(members, json_text_at(json, "baseline", NULL));
    members->regression = find_framer(members, table[MEMBER_regression]->id);
    members->anchor = find_framer(members, json_text_at(json, "anchor", NULL));
    if (!is_whole || !members->baseline || !members->regression || !members->anchor ||
        members->baseline->member->suits || !members->baseline->member->name) {
        members_free(members);
        return NULL;
    }
    return members;
}

void members_free(Members *members) {
    for (int i = 0; members && i < MEMBER_COUNT; i++) {
        MemberFit *self = &members->fits[i];
        if (self->state) {
            self->member->free(self->state);
        }
        g_free(self->parameters);
        g_free(self->quantiles);
        g_free(self->tails);
    }
    g_free(members);
}
