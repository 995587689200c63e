#include "daemon/server/gpus.h"

#include <dlfcn.h>
#include <glib.h>
#include <string.h>

#include "base/date.h"

/* The few types of nvml.h that are used here, so that building needs no NVIDIA header. */
typedef void *Device;
typedef struct Pci {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
} Pci;

struct Gpus {
    uv_loop_t *loop;
    uv_work_t request;
    void *library;
    bool reading;
    double read_at;
    json_t *list, *fresh;
};

/* A function that the library lacks fails like any other. */
#define CALL(name, Parameters, ...)                                                                \
    (dlsym(g->library, name) && ((int(*) Parameters)dlsym(g->library, name))(__VA_ARGS__) == 0)

static json_t *read_device(const Gpus *g, unsigned index) {
    Device device = NULL;
    json_t *gpu = json_pack("{si}", "index", (int)index);
    char name[96];
    Pci pci;
    unsigned rates[2];
    unsigned long long memory[3];
    unsigned figure = 0;
    if (!CALL("nvmlDeviceGetHandleByIndex_v2", (unsigned, Device *), index, &device)) {
        return gpu;
    }
    if (CALL("nvmlDeviceGetName", (Device, char *, unsigned), device, name, sizeof name)) {
        json_object_set_new(gpu, "name", json_text(name));
    }
    if (CALL("nvmlDeviceGetPciInfo_v3", (Device, Pci *), device, &pci)) {
        json_object_set_new(gpu, "bus_id",
                            json_sprintf("%04X:%02X:%02X.0", pci.domain, pci.bus, pci.device));
    }
    if (CALL("nvmlDeviceGetUtilizationRates", (Device, unsigned *), device, rates)) {
        json_object_set_new(gpu, "utilization", json_real(rates[0] / 100.0));
    }
    if (CALL("nvmlDeviceGetMemoryInfo", (Device, unsigned long long *), device, memory)) {
        json_object_set_new(gpu, "memory_total", json_integer((json_int_t)memory[0]));
        json_object_set_new(gpu, "memory_used", json_integer((json_int_t)memory[2]));
    }
    if (CALL("nvmlDeviceGetTemperature", (Device, int, unsigned *), device, 0, &figure)) {
        json_object_set_new(gpu, "temperature", json_integer(figure));
    }
    if (CALL("nvmlDeviceGetPowerUsage", (Device, unsigned *), device, &figure)) {
        json_object_set_new(gpu, "power", json_real(figure / 1000.0));
    }
    return gpu;
}

static void read_all(uv_work_t *request) {
    Gpus *g = request->data;
    unsigned count = 0;
    g->fresh = json_array();
    if (g->library && CALL("nvmlDeviceGetCount_v2", (unsigned *), &count)) {
        for (unsigned i = 0; i < count; i++) {
            json_array_append_new(g->fresh, read_device(g, i));
        }
    }
}

static void on_read(uv_work_t *request, int status) {
    (void)status;
    Gpus *g = request->data;
    json_decref(g->list);
    g->list = g->fresh;
    g->reading = false;
    g->read_at = clock_monotonic();
}

Gpus *gpus_open(uv_loop_t *loop) {
    Gpus *g = g_new(Gpus, 1);
    *g = (Gpus){.loop = loop,
                .request = {.data = g},
                .library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)};
    if (g->library && !CALL("nvmlInit_v2", (void), )) {
        dlclose(g->library);
        g->library = NULL;
    }
    read_all(&g->request);
    on_read(&g->request, 0);
    return g;
}

void gpus_refresh(Gpus *g) {
    if (g->library && !g->reading && clock_monotonic() - g->read_at >= 1) {
        g->reading = true;
        uv_queue_work(g->loop, &g->request, read_all, on_read);
    }
}

json_t *gpus_list(const Gpus *gpus) {
    return gpus->list;
}

json_t *gpus_find(const Gpus *gpus, const char *bus_id) {
    for (size_t i = 0; i < json_array_size(gpus->list); i++) {
        json_t *gpu = json_array_get(gpus->list, i);
        if (strcasecmp(json_text_at(gpu, "bus_id", "none"), bus_id) == 0) {
            return gpu;
        }
    }
    return NULL;
}

void gpus_close(Gpus *g) {
    if (!g) {
        return;
    }
    if (g->library) {
        (void)CALL("nvmlShutdown", (void), );
        dlclose(g->library);
    }
    json_decref(g->list);
    g_free(g);
}
