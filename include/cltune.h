/* cltune's loader, for C and C++: applies the winners that `cltune sweep` found.
 *
 * Every function that can fail returns CLTUNE_OK or an error code, and cltune_last_error() then
 * says what went wrong. On failure an object that would have been returned is set to NULL. No
 * function tunes, prints or unwinds, and each `_free` takes NULL. Strings are UTF-8. Objects may be
 * freed in any order.
 *
 * Profiles, loaders and choices can be shared between threads. A problem can too, while nothing
 * sets it. A kernel is for one thread at a time.
 */
#ifndef CLTUNE_H
#define CLTUNE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What cl_context, cl_device_id and the others point to, so that no OpenCL header is needed. */
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;

typedef struct cltune_profile cltune_profile; /* one kernel, with its winners */
typedef struct cltune_problem cltune_problem; /* values for its sizes and types */
typedef struct cltune_choice cltune_choice;   /* the config for a device and a problem, and why */
typedef struct cltune_loader cltune_loader;   /* builds programs for one context and device */
typedef struct cltune_kernel cltune_kernel;   /* a choice that is built and ready to enqueue */

/* Later releases may add codes. */
enum {
    CLTUNE_OK = 0,
    CLTUNE_ERROR_SPEC = 1,      /* the spec has no plan for this problem */
    CLTUNE_ERROR_PROFILE = 2,   /* the profile is unreadable or invalid, or has no safe config here */
    CLTUNE_ERROR_ARGUMENT = 3,  /* a name, size, type, buffer, queue or pointer is unknown or does not fit */
    CLTUNE_ERROR_BUILD = 4,     /* the driver's compiler refused even the baseline */
    CLTUNE_ERROR_DEVICE = 5,    /* a driver call failed */
    CLTUNE_ERROR_INTERNAL = 6   /* a bug in cltune */
};

/* How closely a choice's winner matches what was asked. */
enum {
    CLTUNE_MATCH_EXACT = 0,
    CLTUNE_MATCH_OTHER_DRIVER = 1,
    CLTUNE_MATCH_NEARBY_SIZE = 2,    /* in the winner's checked range; the weakest taken by default */
    CLTUNE_MATCH_SIMILAR_DEVICE = 3, /* never verified on this device */
    CLTUNE_MATCH_BASELINE = 4        /* no winner is safe here; not a value for `weakest` */
};

/* That of the library that is running, such as "0.1.0". */
const char *cltune_version(void);

/* The message of this thread's latest failure. It is valid until the thread's next one. */
const char *cltune_last_error(void);

int cltune_profile_from_json(const char *json, size_t length, cltune_profile **profile);
int cltune_profile_from_file(const char *path, cltune_profile **profile);
/* A built-in kernel, such as "sum", with the winners that come with cltune. */
int cltune_profile_built_in(const char *kernel, cltune_profile **profile);
void cltune_profile_free(cltune_profile *profile);

/* What is not set takes the spec's default. Wherever a problem is taken, NULL is the default one. */
int cltune_problem_new(cltune_problem **problem);
int cltune_problem_set_size(cltune_problem *problem, const char *name, uint64_t value);
int cltune_problem_set_type(cltune_problem *problem, const char *name, const char *type /* "f64" */);
int cltune_problem_set_cold_cache(cltune_problem *problem, int cold);
void cltune_problem_free(cltune_problem *problem);

/* Picks a config without building it: a winner whose match is `weakest` or better, else the baseline.
 * It fails with CLTUNE_ERROR_PROFILE if that baseline breaks a constraint that it met at the default or
 * a tuned size, or a sweep has found it wrong. So does any call below that needs such a baseline. */
int cltune_lookup(const cltune_profile *profile, struct _cl_device_id *device,
                  const cltune_problem *problem, int weakest, cltune_choice **choice);

/* The strings live as long as the choice. For a NULL choice they are NULL, and the match is -1. */
int cltune_choice_match(const cltune_choice *choice);
const char *cltune_choice_reason(const cltune_choice *choice);
const char *cltune_choice_config(const cltune_choice *choice); /* "LOCAL=64 WIDTH=4" */
const char *cltune_choice_parameter(const cltune_choice *choice, const char *name); /* or NULL */
uint64_t cltune_choice_time_ns(const cltune_choice *choice); /* where it was tuned; 0 for the baseline */
/* All of the above describe your own source. This is the rewritten kernel that runs in its place, or
 * NULL. It is a part of `choice`: do not free it. */
const cltune_choice *cltune_choice_rewritten(const cltune_choice *choice);
void cltune_choice_free(cltune_choice *choice);

/* The loader keeps a reference of its own to the context. Set it up before sharing it. */
int cltune_loader_new(const cltune_profile *profile, struct _cl_context *context,
                      struct _cl_device_id *device, cltune_loader **loader);
int cltune_loader_accept(cltune_loader *loader, int weakest);
int cltune_loader_cache_in(cltune_loader *loader, const char *folder); /* keeps built programs there */
void cltune_loader_free(cltune_loader *loader);

/* Looks up, builds, and allocates scratch buffers. If the driver refuses a tuned config, here or at
 * the first enqueue, the baseline takes its place, and cltune_kernel_choice() says so. */
int cltune_loader_prepare(const cltune_loader *loader, const cltune_problem *problem,
                          cltune_kernel **kernel);

/* Gives the config in use as a new choice, which you free. Setting a scalar or enqueueing may change it. */
int cltune_kernel_choice(const cltune_kernel *kernel, cltune_choice **choice);

/* The bytes that a buffer must have, at least, for the kernel's problem. */
int cltune_kernel_buffer_size(const cltune_kernel *kernel, const char *name, size_t *bytes);

/* Arguments stay set between runs, and the kernel keeps a reference to each buffer. An image is set
 * as a buffer is, and must have the spec's size and format. A scalar's `size` must be that of its type
 * in the spec. A vector or a struct is set whole, or by one of its numbers: `wind[0]`, `settings.rate`.
 *
 * The baseline runs in place of the winner while a scalar has a value that the winner was not checked
 * for, or while an output overlaps another buffer. `cltune best` shows the values. In the same way,
 * your own source runs in place of a rewritten kernel. */
int cltune_kernel_set_buffer(cltune_kernel *kernel, const char *name, struct _cl_mem *buffer);
int cltune_kernel_set_scalar(cltune_kernel *kernel, const char *name, size_t size, const void *value);

/* Enqueues the whole plan without blocking, after the events in `wait` and this kernel's last run.
 * The queue must be on the loader's device, and may be out of order. Unless `event` is NULL it gets
 * the last step's, which you release. */
int cltune_kernel_enqueue(cltune_kernel *kernel, struct _cl_command_queue *queue,
                          uint32_t wait_count, struct _cl_event *const *wait,
                          struct _cl_event **event);
void cltune_kernel_free(cltune_kernel *kernel);

#ifdef __cplusplus
}
#endif

#endif
