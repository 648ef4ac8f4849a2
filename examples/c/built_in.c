/* Sums a million ones with the built-in kernel `sum`. It needs no file. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cltune.h>
#include <stdio.h>

static cl_mem ones(cl_context context, cl_command_queue queue, size_t bytes) {
    const float one = 1;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    clEnqueueFillBuffer(queue, buffer, &one, sizeof one, 0, bytes, 0, NULL, NULL);
    return buffer;
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return fprintf(stderr, "there is no OpenCL device\n"), 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    cltune_profile *profile;
    cltune_loader *loader;
    cltune_problem *problem;
    cltune_kernel *sum;
    size_t bytes;
    float result;
    cl_mem total = ones(context, queue, sizeof result);
    if (cltune_profile_built_in("sum", &profile) ||
        cltune_loader_new(profile, context, device, &loader) ||
        cltune_problem_new(&problem) ||
        cltune_problem_set_size(problem, "n", 1000000) ||
        cltune_loader_prepare(loader, problem, &sum) ||
        cltune_kernel_buffer_size(sum, "x", &bytes) ||
        cltune_kernel_set_buffer(sum, "x", ones(context, queue, bytes)) ||
        cltune_kernel_set_buffer(sum, "total", total) ||
        cltune_kernel_enqueue(sum, queue, 0, NULL, NULL))
        return fprintf(stderr, "%s\n", cltune_last_error()), 1;

    if (clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL)) return 1;
    printf("cltune %s sums %zu bytes to %.0f\n", cltune_version(), bytes, result);
    return 0;
}
