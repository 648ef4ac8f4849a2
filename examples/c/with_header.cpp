// Sums an array with an exported header alone. It links nothing of cltune's.
//
//   cltune sweep sum --device 0 --size n=3000017
//   cltune export sum --format header -o sum.h
//   c++ -I. examples/c/with_header.cpp -lOpenCL -o sum && ./sum 3000017
#include "host.h"
#include "sum.h"
#include <string>
#include <vector>

static const cltune_table_winner *look_up(const host &app, size_t n) {
    char vendor[256] = "", platform[256] = "", name[256] = "", board[256] = "", driver[256] = "";
    cl_uint units = 0;
    clGetPlatformInfo(app.platform, CL_PLATFORM_NAME, sizeof platform, platform, nullptr);
    clGetDeviceInfo(app.device, CL_DEVICE_VENDOR, sizeof vendor, vendor, nullptr);
    clGetDeviceInfo(app.device, CL_DEVICE_NAME, sizeof name, name, nullptr);
    clGetDeviceInfo(app.device, 0x4038 /* CL_DEVICE_BOARD_NAME_AMD */, sizeof board, board, nullptr);
    clGetDeviceInfo(app.device, CL_DRIVER_VERSION, sizeof driver, driver, nullptr);
    clGetDeviceInfo(app.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, nullptr);
    const cltune_table_device device = {vendor, platform, name, board, driver, units};
    return cltune_sum_lookup(&device, n, "f32");
}

static void enqueue(const host &app, cl_program program, const cltune_table_step &step, const std::vector<cl_mem> &buffers) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, step.kernel, &status);
    check_cl(status, "clCreateKernel");
    for (cl_uint i = 0; i < step.arg_count; i++) {
        const cltune_table_arg &arg = step.args[i];
        status = arg.buffer < 0 ? clSetKernelArg(kernel, i, arg.size, arg.value)
                                : clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[arg.buffer]);
        check_cl(status, "clSetKernelArg");
    }
    const size_t *local = step.local[0] ? step.local : nullptr;
    check_cl(clEnqueueNDRangeKernel(app.queue, kernel, step.dimensions, nullptr, step.global, local, 0, nullptr, nullptr), "a launch");
    clReleaseKernel(kernel);
}

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: %s N\n", argv[0]), 2;
    const size_t n = std::stoull(argv[1]);
    const host app = host_open(n);
    const cltune_table_winner *winner = look_up(app, n);
    if (!winner) return fprintf(stderr, "sum.h has no winner for this device and size\n"), 1;
    printf("config: %s\n", winner->config);

    cl_int status;
    cl_program program = clCreateProgramWithSource(app.context, winner->source_count, const_cast<const char **>(winner->source), nullptr, &status);
    check_cl(status, "clCreateProgramWithSource");
    check_cl(clBuildProgram(program, 1, &app.device, winner->options, nullptr, nullptr), "clBuildProgram");

    std::vector<cl_mem> buffers, scratch;
    for (size_t i = 0; i < winner->buffer_count; i++) {
        const cltune_table_buffer &buffer = winner->buffers[i];
        if (buffer.role == CLTUNE_TABLE_SCRATCH) {
            scratch.push_back(clCreateBuffer(app.context, CL_MEM_READ_WRITE, buffer.bytes, nullptr, &status));
            check_cl(status, "clCreateBuffer");
            buffers.push_back(scratch.back());
        } else {
            buffers.push_back(buffer.name == std::string("x") ? app.x : app.total);
        }
    }
    for (size_t i = 0; i < winner->step_count; i++) enqueue(app, program, winner->steps[i], buffers);

    for (cl_mem buffer : scratch) clReleaseMemObject(buffer);
    clReleaseProgram(program);
    return host_check_and_close(app);
}
