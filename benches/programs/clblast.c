// Multiplies matrices and vectors with CLBlast, and writes the results as floats.

#include "../../tests/programs/fixtures/host.h"
#include <clblast_c.h>

int main(void) {
    enum { N = 768 };
    static float out[N * N];
    Host host = open_host(0);
    cl_mem a = numbers(host, N * N, 1, 0), b = numbers(host, N * N, 2, 0), c = numbers(host, N * N, 3, 0);
    CLBlastLayout rows = CLBlastLayoutRowMajor;
    CLBlastTranspose plain = CLBlastTransposeNo;
    for (int round = 0; round < 10; round++) {
        CHECK(CLBlastSgemm(rows, plain, plain, N, N, N, 0.001f, a, 0, N, b, 0, N, 0.5f, c, 0, N, &host.queue, NULL));
        CHECK(CLBlastSgemv(rows, plain, N, N, 0.001f, c, 0, N, a, 0, 1, 0, b, 0, 1, &host.queue, NULL));
        CHECK(CLBlastSaxpy(N * N, 0.001f, c, 0, 1, a, 0, 1, &host.queue, NULL));
    }
    CHECK(clEnqueueReadBuffer(host.queue, c, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    fwrite(out, sizeof out, 1, stdout);
}
