/* The application's side of the C and C++ examples: plain OpenCL, with no cltune in it. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

/* An array to sum, on the first device of the first platform. */
typedef struct host {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem x, total;
    double expected;
} host;

static void check_cl(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with %d\n", what, status);
    exit(1);
}

static host host_open(size_t n) {
    host app;
    cl_int status;
    float *values = (float *)malloc(n * sizeof(float));
    check_cl(values ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "malloc");
    app.expected = 0;
    for (size_t i = 0; i < n; i++) app.expected += values[i] = (float)(i % 1000) / 1000;
    check_cl(clGetPlatformIDs(1, &app.platform, NULL), "clGetPlatformIDs");
    check_cl(clGetDeviceIDs(app.platform, CL_DEVICE_TYPE_ALL, 1, &app.device, NULL), "clGetDeviceIDs");
    app.context = clCreateContext(NULL, 1, &app.device, NULL, NULL, &status);
    check_cl(status, "clCreateContext");
    app.queue = clCreateCommandQueue(app.context, app.device, 0, &status);
    check_cl(status, "clCreateCommandQueue");
    app.x = clCreateBuffer(app.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, n * sizeof(float), values, &status);
    check_cl(status, "clCreateBuffer");
    app.total = clCreateBuffer(app.context, CL_MEM_READ_WRITE, sizeof(float), NULL, &status);
    check_cl(status, "clCreateBuffer");
    free(values);
    return app;
}

/* Compares the total with the host's own, releases everything, and gives the exit status. */
static int host_check_and_close(host app) {
    float total;
    check_cl(clEnqueueReadBuffer(app.queue, app.total, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL), "reading");
    const int agrees = total >= app.expected * (1 - 1e-5) && total <= app.expected * (1 + 1e-5);
    printf("sum:    %.1f, which %s the host's %.1f\n", total, agrees ? "agrees with" : "differs from", app.expected);
    clReleaseMemObject(app.x);
    clReleaseMemObject(app.total);
    clReleaseCommandQueue(app.queue);
    clReleaseContext(app.context);
    return !agrees;
}
