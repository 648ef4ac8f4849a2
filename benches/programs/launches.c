// Prints the host's time for one launch of a tuned kernel and of another, in nanoseconds. The launches
// wait for an event, so that no work competes with them.
//
// usage: launches COUNT

#include "../../tests/programs/fixtures/host.h"
#include <time.h>

enum { N = 128, BATCH = 50 };

static const char *SOURCE =
    "#define PRODUCT(name) kernel void name(global const float *a, global const float *b, global float *c, int n) { \\\n"
    "    int i = get_global_id(1), j = get_global_id(0); \\\n"
    "    float sum = 0; \\\n"
    "    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j]; \\\n"
    "    c[i * n + j] = sum; }\n"
    "PRODUCT(tuned)\n"
    "PRODUCT(untuned)\n";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

// The fastest batch, with the arguments set for each launch.
static double cost(Host host, cl_kernel kernel, size_t side, int batches) {
    cl_mem buffers[] = {numbers(host, N * N, 1, 0), numbers(host, N * N, 2, 0), numbers(host, N * N, 3, 0)};
    size_t global[] = {side, side};
    int n = side;
    double least = 1e18;
    for (int batch = 0; batch < batches; batch++) {
        cl_event gate = clCreateUserEvent(host.context, NULL);
        CHECK(clEnqueueBarrierWithWaitList(host.queue, 1, &gate, NULL));
        double start = now();
        for (int turn = 0; turn < BATCH; turn++) {
            for (int place = 0; place < 3; place++) SET(kernel, place, buffers[place]);
            SET(kernel, 3, n);
            CHECK(clEnqueueNDRangeKernel(host.queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL));
        }
        double each = (now() - start) / BATCH;
        least = each < least ? each : least;
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clFinish(host.queue));
    }
    return least;
}

int main(int count, char **words) {
    Host host = open_host(0);
    cl_program program = build(host, SOURCE, NULL);
    cl_kernel tuned = clCreateKernel(program, "tuned", NULL), untuned = clCreateKernel(program, "untuned", NULL);
    int batches = count > 1 ? atoi(words[1]) : 1;
    printf("replaced %.0f\n", cost(host, tuned, N, batches));
    if (batches == 1) return 0;
    printf("other_size %.0f\n", cost(host, tuned, 8, 5 * batches));
    printf("other_kernel %.0f\n", cost(host, untuned, 8, 5 * batches));
}
