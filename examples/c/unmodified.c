/* A program that knows nothing of cltune. It multiplies two matrices ten times, and prints a digest of the
   result. Its argument is their size. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source =
    "kernel void product(global const float *a, global const float *b, global float *c, int n) {\n"
    "    int i = get_global_id(1), j = get_global_id(0);\n"
    "    float sum = 0;\n"
    "    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];\n"
    "    c[i * n + j] = sum;\n"
    "}\n";

int main(int count, char **words) {
    int n = count > 1 ? atoi(words[1]) : 256;
    size_t global[] = {n, n}, elements = (size_t)n * n;
    float *values = malloc(elements * sizeof(float));
    for (size_t i = 0; i < elements; i++) values[i] = i % 7;

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "product", NULL);
    cl_mem matrices[3];
    for (int i = 0; i < 3; i++) {
        matrices[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, elements * sizeof(float), values, NULL);
        clSetKernelArg(kernel, i, sizeof(cl_mem), &matrices[i]);
    }
    clSetKernelArg(kernel, 3, sizeof n, &n);
    for (int turn = 0; turn < 10; turn++)
        if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL)) return 1;
    if (clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, elements * sizeof(float), values, 0, NULL, NULL)) return 1;

    unsigned digest = 0;
    for (size_t i = 0; i < elements; i++) digest = 31 * digest + (unsigned)values[i];
    printf("digest %08x\n", digest);
}
