// A loader layer that adds up the time of a program's kernels, and appends it to the file that
// DEVICE_TIME names. It shares no code with cltune's interceptor, whose gains it measures.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch below, own;
static atomic_ulong nanoseconds;

static cl_command_queue old_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int *status) {
    return below.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
}

static cl_command_queue new_queue(cl_context context, cl_device_id device, const cl_queue_properties *list, cl_int *status) {
    return old_queue(context, device, list && list[0] == CL_QUEUE_PROPERTIES ? list[1] : 0, status);
}

static void CL_CALLBACK add(cl_event event, cl_int state, void *unused) {
    cl_ulong start = 0, end = 0;
    below.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    below.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    nanoseconds += end - start;
    below.clReleaseEvent(event);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *global,
                     const size_t *local, cl_uint count, const cl_event *waits, cl_event *wanted) {
    cl_event event;
    cl_int status = below.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, count, waits, &event);
    if (status != CL_SUCCESS) return status;
    if (wanted) below.clRetainEvent(*wanted = event);
    return below.clSetEventCallback(event, CL_COMPLETE, add, NULL);
}

__attribute__((destructor)) static void report(void) {
    FILE *file = fopen(getenv("DEVICE_TIME"), "a");
    fprintf(file, "%lu\n", (unsigned long)nanoseconds);
    fclose(file);
}

cl_int clGetLayerInfo(cl_layer_info asked, size_t room, void *out, size_t *size) {
    if (asked != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (out) *(cl_layer_api_version *)out = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count, const cl_icd_dispatch **table) {
    size_t most = sizeof own / sizeof(void *);
    *own_count = count < most ? count : most;
    memcpy(&below, target, *own_count * sizeof(void *));
    own = below;
    own.clCreateCommandQueue = old_queue;
    own.clCreateCommandQueueWithProperties = new_queue;
    own.clEnqueueNDRangeKernel = launch;
    *table = &own;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                                 const cl_icd_dispatch **table, const void *properties) {
    return clInitLayer(count, target, own_count, table);
}
