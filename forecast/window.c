#include "forecast/window.h"

#include "data/seasons.h"
#include "forecast/members/regression/outlook.h"

#define LABEL_LIMIT 1e4

Window window_create(const Panel *panel) {
    return (Window){.future = future_create(panel), .baseline = g_new(Frame, panel->job->horizon)};
}

void window_free(Window *window) {
    future_free(&window->future);
    g_free(window->baseline);
}

bool window_has_step_inputs(const Model *model) {
    return model->step_inputs != NULL;
}

static void fill_step_inputs(const Window *window, const Model *model, const Origin *origin) {
    const Fit *fit = &model->fit;
    int first = seasons_first_known(fit);
    Frame anchor[MAX_HORIZON];
    double values[MAX_HORIZON];
    member_frames(anchor, model->members->anchor, origin);
    Outlook outlook = {.members = model->members,
                       .horizon = model->job.horizon,
                       .origin = *origin,
                       .times = window->future.times,
                       .known = window->future.known,
                       .anchor = anchor};
    for (int i = first; i < fit->feature_count; i++) {
        const Term *term = &model->step_inputs[i];
        if (!term->column) {
            continue;
        }
        term->column->fill_steps(values, &outlook, term);
        for (int h = 0; h < outlook.horizon; h++) {
            window->future.known[h * (fit->feature_count - first) + i - first] =
                term_bounded(values[h]);
        }
    }
}

bool window_fill(const Window *window, const Model *model, const Panel *panel,
                 const PanelSymbol *symbol, int64_t row) {
    bool has_future = future_fill(&window->future, panel, symbol, row);
    Origin origin = window_origin(window, panel, symbol, row);
    if (!panel_has_baseline(panel, row)) {
        return false;
    }
    member_frames(window->baseline, model->members->baseline, &origin);
    if (window_has_step_inputs(model)) {
        fill_step_inputs(window, model, &origin);
    }
    return has_future && panel_has_window(panel, row);
}

void window_copy(float *out, const Window *window, const Panel *panel, int64_t row) {
    int64_t width = panel->fit->feature_count;
    int64_t first = seasons_first_known(panel->fit);
    int64_t lookback = panel->job->lookback;
    memcpy(out, panel->inputs + (row + 1 - lookback) * width,
           sizeof *out * (size_t)(lookback * width));
    for (int64_t h = 0; h < panel->job->horizon; h++) {
        float *step = out + (lookback + h) * width;
        memset(step, 0, sizeof *out * (size_t)first);
        memcpy(step + first, window->future.known + h * (width - first),
               sizeof *out * (size_t)(width - first));
    }
}

Time window_labels(float *labels, const Model *model, const Panel *p, const Origins *origins,
                   Time until) {
    int horizon = model->job.horizon;
    const PanelSymbol *symbol = NULL;
    int64_t end = 0;
    Time last = TIME_MIN;
    PastOrigin past;
    Frame frames[MAX_HORIZON];
    for (int64_t i = 0; i < origins->count; i++) {
        int64_t row = origins->rows[i];
        if (row >= end) {
            symbol = panel_symbol_of(p, row);
            end = panel_row_at(p, symbol, until);
        }
        member_frames(frames, model->members->anchor,
                      origin_in_the_past(&past, model->members, p, symbol, row));
        for (int h = 0; h < horizon; h++) {
            double z = frame_score(frames[h], panel_outcome(p, row, h + 1, end));
            labels[i * horizon + h] = isnan(z) ? NAN : (float)CLAMP(z, -LABEL_LIMIT, LABEL_LIMIT);
            if (!isnan(z)) {
                last = MAX(last, p->times[row + h + 1]);
            }
        }
    }
    return last;
}
