#include "data/fit.h"

#include <string.h>

#include "base/macros.h"
#include <glib.h>

Feature *fit_add_feature(Fit *fit) {
    fit->features = g_renew(Feature, fit->features, fit->feature_count + 1);
    fit->features[fit->feature_count] = (Feature){0};
    return &fit->features[fit->feature_count++];
}

static SymbolFit new_symbol(const Fit *fit) {
    return (SymbolFit){.scalers = g_new0(Scaler, fit->feature_count)};
}

static void free_symbol(SymbolFit *symbol) {
    g_free(symbol->holidays.days);
    g_free(symbol->scalers);
}

void fit_allocate(Fit *fit) {
    fit->pooled = new_symbol(fit);
}

SymbolFit *fit_add_symbol(Fit *fit, const char *symbol) {
    int count = fit->symbols.count;
    int index = names_add(&fit->symbols, symbol);
    if (index == count) {
        if ((count & (count - 1)) == 0) { /* room doubles at each power of two */
            fit->by_symbol = g_renew(SymbolFit, fit->by_symbol, MAX(2 * count, 1));
        }
        fit->by_symbol[index] = new_symbol(fit);
    }
    return &fit->by_symbol[index];
}

int fit_count_role(const Fit *fit, Role role) {
    int count = 0;
    for (int i = 0; i < fit->feature_count; i++) {
        count += fit->features[i].role == role;
    }
    return count;
}

bool fit_has_input(const Fit *fit, const char *family) {
    for (int i = 0; i < fit->feature_count; i++) {
        if (strcmp(fit->features[i].family->name, family) == 0) {
            return true;
        }
    }
    return false;
}

bool fit_has_candles(const Fit *fit) {
    for (int i = 0; i < fit->feature_count; i++) {
        if (fit->features[i].family->group) {
            return true;
        }
    }
    return false;
}

bool fit_has_market(const Fit *fit) {
    for (int i = 0; i < fit->feature_count; i++) {
        if (fit->features[i].family->stage == STAGE_MARKET) {
            return true;
        }
    }
    return false;
}

int32_t fit_categories(const Fit *fit, const Feature *feature) {
    if (feature->type != INPUT_CATEGORY) {
        return 0;
    }
    return 1 + (feature->family->categories ? feature->family->categories(fit)
                                            : feature->vocabulary.count);
}

FeatureLabel feature_label(const Feature *f) {
    FeatureLabel label;
    char lag[16] = "";
    bool plain = f->transform == TRANSFORM_NONE;
    if (f->lag) {
        snprintf(lag, sizeof lag, "[-%d]", f->lag);
    }
    const char *source = *f->table ? f->table : f->symbol;
    snprintf(label.text, sizeof label.text, "%s%s%.127s%s%s%s%s",
             plain ? "" : transform_names[f->transform], plain ? "" : "(", source,
             *source ? "." : "", f->name, lag, plain ? "" : ")");
    return label;
}

bool fit_same_features(const Fit *fit, const Fit *other) {
    bool same = fit->feature_count == other->feature_count;
    for (int i = 0; same && i < fit->feature_count; i++) {
        const Feature *a = &fit->features[i];
        const Feature *b = &other->features[i];
        same = strcasecmp(a->name, b->name) == 0 && a->role == b->role && a->family == b->family &&
               a->type == b->type && a->transform == b->transform &&
               strcmp(a->symbol, b->symbol) == 0 && a->lag == b->lag &&
               strcasecmp(a->table, b->table) == 0;
    }
    return same;
}

Fit fit_take(Fit *fit) {
    Fit taken = *fit;
    *fit = (Fit){0};
    return taken;
}

void fit_free(Fit *fit) {
    for (int i = 0; i < fit->feature_count; i++) {
        names_free(&fit->features[i].vocabulary);
    }
    for (int i = 0; i < fit->symbols.count; i++) {
        free_symbol(&fit->by_symbol[i]);
    }
    free_symbol(&fit->pooled);
    names_free(&fit->symbols);
    names_free(&fit->vetted);
    g_free(fit->holidays.days);
    g_free(fit->features);
    g_free(fit->by_symbol);
    *fit = (Fit){0};
}
