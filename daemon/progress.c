#include "daemon/progress.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/date.h"
#include "base/log.h"
#include "base/macros.h"

#define PLAIN_SECONDS 5.0

enum { BAR_WIDTH = 12 };

static void add_figure(Text *text, const char *before, int decimals, const char *after, double x) {
    if (!isnan(x)) {
        text_printf(text, ", %s%.*f%s", before, decimals, x, after);
    }
}

void progress_describe(Text *text, const json_t *p) {
    const char *activity = json_text_at(p, "activity", "starting");
    text_printf(text, "%s", activity);
    if (strcmp(activity, "training") != 0 && strcmp(activity, "refitting") != 0) {
        add_figure(text, "", 0, "%", 100 * json_figure_at(p, "share_done"));
        return;
    }
    text_printf(text, " %.0f/%.0f", json_figure_at(p, "step"), json_figure_at(p, "total_steps"));
    if (!isnan(json_figure_at(p, "seconds_left"))) {
        text_printf(text, ", %s left", span_format(json_figure_at(p, "seconds_left")).text);
    }
    add_figure(text, "validation ", 3, " of baseline",
               json_figure_at(p, "validation_loss") / json_figure_at(p, "baseline_loss"));
    add_figure(text, "loss ", 3, "", json_figure_at(p, "loss"));
    add_figure(text, "", 0, " windows/s", json_figure_at(p, "windows_per_second"));
    add_figure(text, "epoch ", 1, "", json_figure_at(p, "epoch"));
    add_figure(text, "GPU ", 0, "%", 100 * json_figure_at(p, "gpu_utilization"));
}

void progress_bar(const char *label, double share) {
    struct winsize window = {0};
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    char line[512];
    int done = isnan(share) ? 0 : (int)(CLAMP(share, 0, 1) * BAR_WIDTH);
    snprintf(line, sizeof line, "[%.*s%*s] %s", done, "############", BAR_WIDTH - done, "", label);
    text_make_printable(line);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : 80) - 1, line);
}

void progress_show(void *context, const json_t *progress) {
    ProgressView *view = context;
    const char *activity = json_text_at(progress, "activity", "");
    Text line = {0};
    progress_describe(&line, progress);
    if (isatty(STDERR_FILENO)) {
        double steps = json_figure_at(progress, "step") / json_figure_at(progress, "total_steps");
        progress_bar(text_string(&line), fmin(json_figure_at(progress, "share_done"), steps));
    } else if (strcmp(activity, view->activity) != 0 ||
               clock_monotonic() - view->printed >= PLAIN_SECONDS) {
        log_info("%s", text_string(&line));
        view->printed = clock_monotonic();
        snprintf(view->activity, sizeof view->activity, "%s", activity);
    }
    text_free(&line);
}

void progress_end(void) {
    if (isatty(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
    }
}
