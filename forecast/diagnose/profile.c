#include "forecast/diagnose/profile.h"

typedef struct Interval {
    const OpsCounters *before, *after;
    int64_t steps;
} Interval;

/* A row of the tallies, for one step. Rows are only ever appended, and the rest are zeros. */
static LaunchTally tally_at(const Interval *in, int row) {
    const LaunchTally *before = &in->before->tallies.rows[row];
    LaunchTally tally = in->after->tallies.rows[row];
    tally.launches = (tally.launches - before->launches) / in->steps;
    tally.bytes = (tally.bytes - before->bytes) / in->steps;
    tally.seconds = (tally.seconds - before->seconds) / (double)in->steps;
    return tally;
}

/* OP_COUNT stands for every op. */
static LaunchTally total_of(const Interval *in, Op op) {
    LaunchTally total = {0};
    for (int row = 0; row < in->after->tallies.count; row++) {
        LaunchTally tally = tally_at(in, row);
        if (op == OP_COUNT || tally.op == op) {
            total.launches += tally.launches;
            total.bytes += tally.bytes;
            total.seconds += tally.seconds;
        }
    }
    return total;
}

static void put_launches(json_t **object, LaunchTally tally) {
    json_put(object, "launches", json_integer(tally.launches));
    json_put(object, "bytes", json_integer(tally.bytes));
}

static json_t *describe_ops(const Interval *in) {
    json_t *ops = json_object();
    for (Op op = 0; op < OP_COUNT; op++) {
        double calls = (double)(in->after->calls[op] - in->before->calls[op]) / (double)in->steps;
        double seconds = (in->after->seconds[op] - in->before->seconds[op]) / (double)in->steps;
        LaunchTally total = total_of(in, op);
        if (calls > 0 || total.launches > 0) {
            json_t *row = json_pack("{sf sf}", "calls", calls, "seconds", seconds + total.seconds);
            if (in->after->tallies.count > 0) {
                put_launches(&row, total);
            }
            json_put(&ops, op_name(op), row);
        }
    }
    return ops;
}

static json_t *describe_kernels(const Interval *in) {
    json_t *kernels = json_array();
    for (int i = 0; i < in->after->tallies.count; i++) {
        LaunchTally tally = tally_at(in, i);
        if (tally.launches > 0) {
            json_t *row = json_pack("{ss ss sf}", "op", op_name(tally.op), "kernel", tally.kernel,
                                    "seconds", tally.seconds);
            put_launches(&row, tally);
            json_push(&kernels, row);
        }
    }
    return kernels;
}

void profile_describe(json_t **result, const OpsCounters *before, const OpsCounters *after,
                      bool by_op) {
    const Interval in = {before, after, after->calls[OP_advance] - before->calls[OP_advance]};
    json_t *step =
        json_pack("{sf sI sI so}", "multiply_adds",
                  (double)(after->multiply_adds - before->multiply_adds) / (double)in.steps,
                  "layout_copies", (json_int_t)(after->layout_copies - before->layout_copies),
                  "allocations", (json_int_t)(after->allocations - before->allocations), "ops",
                  by_op ? describe_ops(&in) : json_object());
    if (after->tallies.count > 0) {
        put_launches(result, total_of(&in, OP_COUNT));
        json_put(&step, "kernels", by_op ? describe_kernels(&in) : json_array());
    }
    json_put(result, "step", step);
}
