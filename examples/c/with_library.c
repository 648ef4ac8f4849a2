/* Sums an array with the loader library.
 *
 *   cargo build --release --no-default-features --features capi
 *   cc -Iinclude examples/c/with_library.c target/release/libcltune.a -lOpenCL -lm -o sum
 *   ./sum tuning-profiles/sum.json 3000017
 */
#include "host.h"
#include <cltune.h>

static void check(int status) {
    if (status == CLTUNE_OK) return;
    fprintf(stderr, "cltune: %s\n", cltune_last_error());
    exit(1);
}

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: %s PROFILE N\n", argv[0]), 2;
    const size_t n = strtoull(argv[2], NULL, 10);
    const host app = host_open(n);

    cltune_profile *profile;
    cltune_loader *loader;
    cltune_problem *problem;
    cltune_kernel *sum;
    check(cltune_profile_from_file(argv[1], &profile));
    check(cltune_loader_new(profile, app.context, app.device, &loader));
    check(cltune_problem_new(&problem));
    check(cltune_problem_set_size(problem, "n", n));
    check(cltune_loader_prepare(loader, problem, &sum));
    check(cltune_kernel_set_buffer(sum, "x", app.x));
    check(cltune_kernel_set_buffer(sum, "total", app.total));
    check(cltune_kernel_enqueue(sum, app.queue, 0, NULL, NULL));

    cltune_choice *choice;
    check(cltune_kernel_choice(sum, &choice));
    printf("config: %s (%s)\n", cltune_choice_config(choice), cltune_choice_reason(choice));

    cltune_choice_free(choice);
    cltune_kernel_free(sum);
    cltune_problem_free(problem);
    cltune_loader_free(loader);
    cltune_profile_free(profile);
    return host_check_and_close(app);
}
