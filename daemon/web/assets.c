#include "daemon/web/assets.h"

#include <string.h>

#include "base/macros.h"
#include "daemon/embed.h"

EMBED(dashboard_html, "dashboard.html");
EMBED(dashboard_js, "dashboard.js");
EMBED(job_js, "job.js");
EMBED(report_html, "report.html");
EMBED(report_js, "report.js");
EMBED(risk_js, "risk.js");
EMBED(parts_js, "parts.js");
EMBED(style_css, "style.css");
EMBED(chart_js, "chart.min.js");

static const Asset assets[] = {
    {"/", "text/html; charset=utf-8", dashboard_html},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/chart.js", "text/javascript; charset=utf-8", chart_js},
    {"/parts.js", "text/javascript; charset=utf-8", parts_js},
    {"/risk.js", "text/javascript; charset=utf-8", risk_js},
    {"/report.js", "text/javascript; charset=utf-8", report_js},
    {"/job.js", "text/javascript; charset=utf-8", job_js},
    {"/dashboard.js", "text/javascript; charset=utf-8", dashboard_js},
};

const Asset *assets_find(const char *path) {
    for (int i = 0; i < COUNT_OF(assets); i++) {
        if (strcmp(assets[i].path, path) == 0) {
            return &assets[i];
        }
    }
    return NULL;
}

void assets_report_page(Text *page) {
    static const char mark[] = "<!-- style and scripts -->";
    const char *at = strstr(report_html, mark);
    text_printf(page, "%.*s<style>%s</style><script>%s</script><script>%s%s%s</script>%s",
                (int)(at - report_html), report_html, style_css, chart_js, parts_js, risk_js,
                report_js, at + strlen(mark));
}
