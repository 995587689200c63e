#include "data/fit.h"

#include <string.h>

#include "base/memory.h"

Feature *fit_add_feature(Fit *fit, Error *error) {
    if (!MEMORY_RESERVE(fit->features, fit->feature_capacity, fit->feature_count + 1, error)) {
        return NULL;
    }
    fit->features[fit->feature_count] = (Feature){0};
    return &fit->features[fit->feature_count++];
}

static bool allocate_symbol(SymbolFit *symbol, const Fit *fit, Error *error) {
    *symbol = (SymbolFit){0};
    return MEMORY_NEW(symbol->coefficients, fit->horizon * fit->baseline->coefficients, error) &&
           MEMORY_NEW(symbol->scalers, fit->feature_count, error);
}

static void free_symbol(SymbolFit *symbol) {
    free(symbol->coefficients);
    free(symbol->scalers);
}

bool fit_allocate(Fit *fit, int horizon, int quantile_count, Error *error) {
    fit->horizon = horizon;
    fit->quantile_count = quantile_count;
    return allocate_symbol(&fit->pooled, fit, error) &&
           MEMORY_NEW(fit->baseline_quantiles, (int64_t)horizon * quantile_count, error) &&
           MEMORY_NEW(fit->naive_quantiles, (int64_t)horizon * quantile_count, error);
}

SymbolFit *fit_add_symbol(Fit *fit, const char *symbol, Error *error) {
    int count = fit->symbols.count;
    if (!MEMORY_RESERVE(fit->by_symbol, fit->symbol_capacity, count + 1, error)) {
        return NULL;
    }
    int index = names_add(&fit->symbols, symbol, error);
    bool ok = index >= 0 && (index < count || allocate_symbol(&fit->by_symbol[index], fit, error));
    return ok ? &fit->by_symbol[index] : NULL;
}

int fit_count_role(const Fit *fit, Role role) {
    int count = 0;
    for (int i = 0; i < fit->feature_count; i++) {
        count += fit->features[i].role == role;
    }
    return count;
}

bool fit_has(const Fit *fit, const InputFamily *family) {
    bool found = false;
    for (int i = 0; i < fit->feature_count; i++) {
        found |= fit->features[i].family == family;
    }
    return found;
}

bool fit_has_whole_bar(const Fit *fit) {
    bool found = false;
    for (int i = 0; i < fit->feature_count; i++) {
        found |= fit->features[i].family->group != NULL;
    }
    return found;
}

bool fit_is_across(const Fit *fit) {
    bool across = false;
    for (int i = 0; i < fit->feature_count; i++) {
        across |= fit->features[i].family->across;
    }
    return across;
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
    snprintf(label.text, sizeof label.text, "%s%s%s%s%s%s%s",
             plain ? "" : transform_names[f->transform], plain ? "" : "(", f->symbol,
             *f->symbol ? "." : "", f->name, lag, plain ? "" : ")");
    return label;
}

bool fit_same_features(const Fit *fit, const Fit *other) {
    bool same = fit->feature_count == other->feature_count;
    for (int i = 0; same && i < fit->feature_count; i++) {
        const Feature *a = &fit->features[i];
        const Feature *b = &other->features[i];
        same = strcasecmp(a->name, b->name) == 0 && a->role == b->role && a->family == b->family &&
               a->type == b->type && a->transform == b->transform &&
               strcmp(a->symbol, b->symbol) == 0 && a->lag == b->lag;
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
    free(fit->regression.weights);
    free(fit->regression.quantiles);
    free(fit->regression.garch_quantiles);
    free(fit->regression.tails);
    free(fit->holidays);
    free(fit->features);
    free(fit->by_symbol);
    free(fit->baseline_quantiles);
    free(fit->naive_quantiles);
    *fit = (Fit){0};
}
