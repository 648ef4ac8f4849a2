// Transforms, sorts, scans and searches with Boost.Compute, and writes the results as floats.

#define CL_TARGET_OPENCL_VERSION 120
#include <algorithm>
#include <boost/compute.hpp>
#include <cstdio>
#include <random>

namespace compute = boost::compute;
using compute::lambda::_1;
using compute::lambda::_2;

int main() {
    const size_t count = 1 << 21;
    std::mt19937 random(1);
    std::vector<float> host(count);
    std::generate(host.begin(), host.end(), [&] { return random() % 100000 / 1000.f; });
    compute::vector<float> x(host.begin(), host.end()), y(count), z(count);
    for (int round = 0; round < 3; round++) {
        compute::transform(x.begin(), x.end(), y.begin(), compute::sqrt<float>());
        compute::transform(x.begin(), x.end(), y.begin(), z.begin(), _1 * 0.5f + _2);
        compute::sort(z.begin(), z.end());
        compute::adjacent_difference(z.begin(), z.end(), y.begin());
        compute::inclusive_scan(y.begin(), y.end(), z.begin());
        float above = compute::count_if(z.begin(), z.end(), _1 > 30.f);
        fwrite(&above, sizeof above, 1, stdout);
        compute::reverse(x.begin(), x.end());
    }
    compute::copy(z.begin(), z.end(), host.begin());
    fwrite(host.data(), sizeof(float), count, stdout);
}
