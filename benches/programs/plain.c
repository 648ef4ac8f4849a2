// Launches the kernels of benches/plain/plain.cl as a first program would. For each it prints its name, its
// median time in nanoseconds, and a digest of its output.
//
// usage: plain SOURCE cpu|gpu [KERNEL]...

#include "../../tests/programs/fixtures/host.h"

enum { LAUNCHES = 9 };

typedef struct {
    const char *name;
    size_t global[2];
    // The elements of each buffer. The last is the output.
    size_t buffers[4];
    // `f` is 0.5, `l` is local memory, and `i` is the next of `integers`.
    const char *others;
    int integers[3];
} Call;

static int by_value(const void *a, const void *b) { return (*(cl_ulong *)a > *(cl_ulong *)b) - (*(cl_ulong *)a < *(cl_ulong *)b); }

static cl_mem fractions(Host host, size_t count, unsigned seed) {
    float *values = malloc(count * sizeof(float));
    for (size_t i = 0; i < count; i++) values[i] = ((seed = seed * 1103515245 + 12345) >> 8) / 16777216.f;
    cl_mem buffer = clCreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), values, NULL);
    free(values);
    return buffer;
}

static void run(Host host, cl_program program, Call call) {
    cl_kernel kernel = clCreateKernel(program, call.name, NULL);
    cl_mem buffers[4];
    size_t group = 128, count = 0;
    for (; count < 4 && call.buffers[count]; count++) {
        buffers[count] = fractions(host, call.buffers[count], count + 1);
        SET(kernel, count, buffers[count]);
    }
    float half = 0.5f;
    for (int other = 0, integer = 0; call.others[other]; other++) {
        if (call.others[other] == 'f') SET(kernel, count + other, half);
        if (call.others[other] == 'i') { SET(kernel, count + other, call.integers[integer]); integer++; }
        if (call.others[other] == 'l') CHECK(clSetKernelArg(kernel, count + other, group * sizeof(float), NULL));
    }
    cl_ulong times[LAUNCHES], start;
    for (int turn = 0; turn < LAUNCHES; turn++) {
        cl_event event;
        const size_t *local = strchr(call.others, 'l') ? &group : NULL;
        CHECK(clEnqueueNDRangeKernel(host.queue, kernel, call.global[1] ? 2 : 1, NULL, call.global, local, 0, NULL, &event));
        CHECK(clWaitForEvents(1, &event));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof start, &times[turn], NULL));
        times[turn] -= start;
        clReleaseEvent(event);
    }
    qsort(times, LAUNCHES, sizeof *times, by_value);
    printf("%s %lu %lx\n", call.name, times[LAUNCHES / 2], digest(host, buffers[strcmp(call.name, "update") ? count - 1 : 0]));
    while (count) clReleaseMemObject(buffers[--count]);
}

static Host open_kind(cl_device_type kind) {
    Host host = {0};
    cl_platform_id platforms[8];
    cl_uint count;
    CHECK(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint i = 0; i < count && !host.device; i++) clGetDeviceIDs(platforms[i], kind, 1, &host.device, NULL);
    host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, NULL);
    host.queue = clCreateCommandQueue(host.context, host.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    return host;
}

int main(int count, char **words) {
    static char source[1 << 16];
    if (count < 3 || !fread(source, 1, sizeof source - 1, fopen(words[1], "r"))) return 2;
    int is_gpu = !strcmp(words[2], "gpu");
    int n = is_gpu ? 1 << 27 : 1 << 24, side = is_gpu ? 8192 : 2048, m = is_gpu ? 2048 : 512, bodies = is_gpu ? 1 << 17 : 1 << 12;
    int w = is_gpu ? 4096 : 1024, h = is_gpu ? 4096 : 512, rows = is_gpu ? 16384 : 2048;
    Call calls[] = {
        {"update", {n}, {n, n}, "f"},
        {"scale", {n}, {n, n}, "fi", {n}},
        {"lighten", {2 * n}, {n / 2, n / 2}, "i", {2 * n}},
        {"heat", {side, side}, {side * side, side * side}, "ii", {side, side}},
        {"convolve", {w, h}, {(w + 9) * (h + 9), 81, w * h}, "iii", {w, h, 9}},
        {"transpose", {side, side}, {side * side, side * side}, "ii", {side, side}},
        {"potential", {bodies}, {bodies, bodies, bodies, bodies}, "i", {bodies}},
        {"matvec", {rows}, {side * rows, side, rows}, "ii", {side, rows}},
        {"product", {m, m}, {m * m, m * m, m * m}, "i", {m}},
        {"product_by_rows", {m, m}, {m * m, m * m, m * m}, "i", {m}},
        {"product_in_place", {m, m}, {m * m, m * m, m * m}, "i", {m}},
        {"tree_sum", {n}, {n, n / 128}, "l"},
        {"count_above", {n}, {n, 1}, "fi", {n}},
    };
    Host host = open_kind(is_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    cl_program program = build(host, source, NULL);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        int is_wanted = count == 3;
        for (int word = 3; word < count; word++) is_wanted |= !strcmp(words[word], calls[i].name);
        if (is_wanted) run(host, program, calls[i]);
    }
}
