/* A job: what to forecast, from which data, with which network, and when. docs/jobs.md lists it. */
#pragma once

#include "base/date.h"
#include "config/job_values.h"

typedef enum Calibration { CALIBRATE_AUTO, CALIBRATE_ALWAYS, CALIBRATE_NEVER } Calibration;
typedef enum Side { SIDE_LONG, SIDE_SHORT } Side;
typedef enum Role { ROLE_STATIC, ROLE_OBSERVED, ROLE_KNOWN, ROLE_COUNT } Role;

extern const char *const target_kind_names[], *const role_names[]; /* each ends with NULL */

/* A job never changes once it is parsed, so copies share its document. A key that has no default
 * and was left out is zero or NULL. Spans are seconds. */
typedef struct Job {
    json_t *document;
    struct {
        const char *database, *table, *query, *symbol, *time, *timezone;
        const json_t *holidays, *symbols, *exclude, *baskets, *real_jumps;
        double history, resample;
    } data;
    struct {
        const char *column, *adjusted;
        int kind; /* a row of config/target_kinds.h */
        bool anchor;
    } target;
    Inputs inputs[ROLE_COUNT];
    int lookback, horizon;
    TimesOfDay origins;
    Quantiles quantiles;
    struct {
        Quantiles levels; /* rising; none if the job has no `risk` */
        Steps steps;
        Side side;
        const char *positions;
        int quantiles[MAX_RISK_LEVELS]; /* each level's place among the job's */
    } risk;
    struct {
        Cut validation, test;
    } split;
    struct {
        int hidden, heads, ensemble;
        double dropout;
    } model;
    struct {
        int epochs, max_steps, batch, patience, seed, threads, keep_checkpoints;
        double learning_rate, weight_decay, clip, average, max_time, checkpoint_every;
        bool warm_start, refit;
        Calibration calibrate;
        int precision; /* in the order of the op layer's Precision */
        const char *device;
    } training;
    struct {
        double cost;
    } report;
    struct {
        Time at;       /* seconds after midnight, plus one */
        unsigned days; /* bit 0 is Monday */
        const char *timezone, *launcher;
        double every, wait, forecast_every;
    } schedule;
} Job;

extern const Setting job_settings[];

/* Reads the file, then applies each "key=value". Free the job whether or not these succeed. */
bool job_load(Job *job, const char *path, const char *const *assignments, int count, Error *error);

/* Takes over `document`. */
bool job_parse(Job *job, json_t *document, Error *error);

/* The same for a stored job, which must state every key that has a default: defaults may change,
 * and what was stored may not. */
bool job_parse_stored(Job *job, json_t *document, Error *error);

Job job_copy(const Job *job);

/* Each replaces `*job`, but no copy of it, by a job that differs in one key. The first takes over
 * `value`, of which JSON's null means the key's default; the second takes "key=value". */
bool job_replace_key(Job *job, const char *key, json_t *value, Error *error);
bool job_replace_assigned(Job *job, const char *assignment, Error *error);

/* The keys that say where, when and on what the job runs, ending with NULL; and a hash of the rest.
 */
extern const char *const job_incidental_keys[];
bool job_fingerprint(uint64_t *fingerprint, const Job *job, Error *error);

void job_free(Job *job);
