/* Calls each function of cltune.h, and checks the codes that the header promises.
 * Its arguments are a profile of `scale` with a winner for this device at n=4096, and that LOCAL. */
#include "host.h"
#include <cltune.h>
#include <string.h>

#define EXPECT(condition) \
    if (!(condition)) return fprintf(stderr, "%s: %s\n", #condition, cltune_last_error()), 1
#define OK(call) EXPECT((call) == CLTUNE_OK)

enum { N = 4096 };

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const host app = host_open(N);
    cltune_profile *profile;
    cltune_problem *problem;
    cltune_choice *choice;
    cltune_loader *loader;
    cltune_kernel *kernel;

    EXPECT(cltune_profile_from_json("{}", 2, &profile) == CLTUNE_ERROR_PROFILE && !profile);
    EXPECT(strlen(cltune_last_error()) > 0);
    OK(cltune_profile_from_file(argv[1], &profile));
    OK(cltune_problem_new(&problem));

    OK(cltune_problem_set_size(problem, "n", 1));
    OK(cltune_lookup(profile, app.device, problem, CLTUNE_MATCH_SIMILAR_DEVICE, &choice));
    EXPECT(cltune_choice_match(choice) == CLTUNE_MATCH_BASELINE && cltune_choice_time_ns(choice) == 0);
    cltune_choice_free(choice);

    OK(cltune_problem_set_size(problem, "n", N / 2));
    OK(cltune_lookup(profile, app.device, problem, CLTUNE_MATCH_NEARBY_SIZE, &choice));
    EXPECT(cltune_choice_match(choice) == CLTUNE_MATCH_NEARBY_SIZE);
    cltune_choice_free(choice);

    OK(cltune_problem_set_size(problem, "n", N));
    OK(cltune_problem_set_type(problem, "REAL", "f32"));
    OK(cltune_problem_set_cold_cache(problem, 0));
    OK(cltune_loader_new(profile, app.context, app.device, &loader));
    EXPECT(cltune_loader_accept(loader, CLTUNE_MATCH_BASELINE) == CLTUNE_ERROR_ARGUMENT);
    OK(cltune_loader_accept(loader, CLTUNE_MATCH_EXACT));
    OK(cltune_loader_cache_in(loader, "programs"));
    OK(cltune_loader_prepare(loader, problem, &kernel));

    OK(cltune_kernel_choice(kernel, &choice));
    EXPECT(cltune_choice_match(choice) == CLTUNE_MATCH_EXACT && cltune_choice_time_ns(choice) > 0);
    EXPECT(strcmp(cltune_choice_parameter(choice, "LOCAL"), argv[2]) == 0);
    EXPECT(strstr(cltune_choice_config(choice), " WAY=0") && strlen(cltune_choice_reason(choice)) > 0);

    /* The release never checked its winners with other scalars, so the baseline may run from here. */
    const float factor = 3;
    float scaled;
    cl_event done;
    cl_mem y = clCreateBuffer(app.context, CL_MEM_READ_WRITE, N * sizeof(float), NULL, NULL);
    EXPECT(cltune_kernel_set_buffer(kernel, "z", y) == CLTUNE_ERROR_ARGUMENT);
    OK(cltune_kernel_set_buffer(kernel, "y", y));
    OK(cltune_kernel_set_buffer(kernel, "x", app.x));
    OK(cltune_kernel_set_scalar(kernel, "factor", sizeof factor, &factor));
    OK(cltune_kernel_enqueue(kernel, app.queue, 0, NULL, &done));
    check_cl(clEnqueueReadBuffer(app.queue, y, CL_TRUE, 500 * sizeof scaled, sizeof scaled, &scaled, 1, &done, NULL), "reading");
    EXPECT(scaled == 1.5f);

    cltune_choice_free(choice);
    cltune_kernel_free(kernel);
    cltune_loader_free(loader);
    cltune_problem_free(problem);
    cltune_profile_free(profile);
    return 0;
}
