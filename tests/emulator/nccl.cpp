// NCCL's sum between processes of one machine, through a file in /dev/shm that they all map.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

#include "tests/emulator/emulator.h"

#define FAILURE 1
#define INVALID 4

using namespace emulator;

namespace {

constexpr int MOST_RANKS = 4;
constexpr size_t MOST_FLOATS = 1 << 22;

struct Id {
    char name[128];
};

struct Shared {
    std::atomic<int> arrivals;
    float values[MOST_RANKS][MOST_FLOATS];
};

struct Communicator {
    Shared *shared;
    int size, rank, meetings;

    void meet() {
        shared->arrivals++;
        for (meetings++; shared->arrivals < meetings * size;) {
            usleep(50);
        }
    }
};

int ncclGetUniqueId(Id *id) {
    ENTER();
    snprintf(id->name, sizeof id->name, "/tft-emulated-nccl-%d", getpid());
    return 0;
}

int ncclCommInitRank(Communicator **out, int size, Id id, int rank) {
    ENTER();
    REQUIRE(size <= MOST_RANKS && rank >= 0 && rank < size && *id.name);
    while (is_machine("mute")) {
        pause();
    }
    int file = shm_open(id.name, O_RDWR | O_CREAT, 0600);
    REQUIRE(ftruncate(file, sizeof(Shared)) == 0);
    *out =
        new Communicator{static_cast<Shared *>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE,
                                                    MAP_SHARED, file, 0)),
                         size, rank, 0};
    close(file);
    (*out)->meet();
    shm_unlink(id.name);
    return 0;
}

int ncclAllReduce(const float *from, float *to, size_t count, int type, int op, Communicator *c,
                  cudaStream_t stream) {
    ENTER();
    REQUIRE(type == 7 && op == 0 && count <= MOST_FLOATS && is_device(from, 4 * count) &&
            is_device(to, 4 * count));
    REQUIRE(enqueue(stream, [=] {
        memcpy(c->shared->values[c->rank], from, 4 * count);
        c->meet();
        for (size_t i = 0; i < count; i++) {
            to[i] = 0;
            for (int rank = 0; rank < c->size; rank++) {
                to[i] += c->shared->values[rank][i];
            }
        }
        c->meet();
    }));
    return 0;
}

int ncclCommGetAsyncError(Communicator *, int *status) {
    return *status = 0;
}

int ncclCommAbort(Communicator *c) {
    while (has_graphs()) { // as the real one does
        pause();
    }
    fault(cudaErrorContextIsDestroyed, nullptr);
    munmap(c->shared, sizeof(Shared));
    delete c;
    return 0;
}

const char *ncclGetErrorString(int) {
    return "an error of the emulated NCCL";
}

} // namespace

#define ENTRY(name)                                                                                \
    { #name, reinterpret_cast < void *>(name) }

// NCCL is the only library that the module opens by itself.
extern "C" decltype(dlopen) __real_dlopen;
extern "C" void *__wrap_dlopen(const char *name, int flags) {
    if (std::string(name) != "libnccl.so.2") {
        return __real_dlopen(name, flags);
    }
    static std::map<std::string, void *> functions = {
        ENTRY(ncclGetUniqueId),       ENTRY(ncclCommInitRank), ENTRY(ncclAllReduce),
        ENTRY(ncclCommGetAsyncError), ENTRY(ncclCommAbort),    ENTRY(ncclGetErrorString)};
    return &functions;
}

extern "C" void *__wrap_dlsym(void *functions, const char *name) {
    return (*static_cast<std::map<std::string, void *> *>(functions))[name];
}
