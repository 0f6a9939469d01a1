// What ptxlive and the library inside the user's program say to each other.
//
// The library reports launches. At the one that ptxlive picks, it holds the program still and runs
// kernels one at a time, as it is told. All choices and all statistics are ptxlive's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SOCKET_VARIABLE "PTXLIVE_SOCKET"
#define PARENT_VARIABLE "PTXLIVE_PROCESS"
#define CUPTI_VARIABLE "PTXLIVE_CUPTI"
#define DUTIES_VARIABLE "PTXLIVE_DUTIES"

// What the library is to do in one run of the program. The variable holds their sum.
typedef enum {
    DUTY_LAUNCHES = 1 << 0, // report launches, and the images that they come from
    DUTY_CAPTURE = 1 << 1,  // also the driver's own cubins, and PTX with line information
    DUTY_TIMES = 1 << 2,    // also how long each launch takes
    DUTY_REPLAY = 1 << 3,   // be ready to stop at a launch
    DUTY_SWAP = 1 << 4,     // ask before an image is loaded
} Duty;

// A message is a kind and a list of fields. Its comment names the fields, then the answers.
typedef enum {
    // From the program.
    SAY_STARTED,  // nothing: it has begun to use CUDA -> with DUTY_SWAP, ASK_PASS_OVER
    SAY_BLIND,    // why: it cannot be watched, and must be ended
    SAY_LAUNCH,   // LaunchShape, its name and arguments -> ASK_GO_ON or ASK_STOP, if it awaits one
    SAY_TIMES,    // KernelTime[], then the names that they refer to
    SAY_IMAGE,    // uint32_t number, then as ImageField says
    SAY_LOADING,  // LoadFacts, then likewise -> ASK_GO_ON or ASK_SWAP
    SAY_SWAPPED,  // uint32_t number of the swap; why it had no effect, if it had none
    SAY_SERVED,   // the first LaunchShape of a kernel for a Server, its name, why it is not coarse
    SAY_CUBIN,    // uint32_t number of the image that it was probably made from, or 0; the cubin
    SAY_COMPILED, // see CompiledField -> ASK_GO_ON with a bool: is the cubin's PTX still lacking?
    SAY_DONE,     // the request's result
    SAY_REFUSED,  // why; nothing is harmed
    SAY_FAULTED,  // why; the CUDA context is ruined, or memory may be wrong

    // From ptxlive.
    ASK_GO_ON,     // Interest
    ASK_PASS_OVER, // the places of images that are not worth asking about, in rising order
    ASK_SWAP,   // uint32_t number, the image to load; then each new kernel as NewKernelField says
    ASK_STOP,   // ReplayPlan, variables -> StopFacts
    ASK_LOAD,   // see LoadField -> Loaded
    ASK_UNLOAD, // uint32_t kernel -> nothing
    ASK_RUN,    // RunRequest -> a double, its microseconds; then, unasked, a RunResult
    ASK_RESUME, // nothing -> nothing
} MessageKind;

// What ptxlive wants to hear of a kernel's later launches.
typedef enum { INTEREST_ASK, INTEREST_TELL, INTEREST_NONE } Interest;

typedef enum {
    LAUNCH_DIRECT,
    LAUNCH_RECORDED, // into a graph, so it does not run yet
    LAUNCH_IN_GRAPH,
} LaunchOrigin;

// Which code runs a launch of a kernel that was swapped.
typedef enum {
    SERVER_OWN,     // that which has its name now
    SERVER_COARSE,  // the second kernel that `coarsen` added
    SERVER_COPY,    // a copy of the original, in the same module
    SERVER_SHIPPED, // the original, in the program's own image loaded as a second module
    SERVERS,
} Server;

typedef struct {
    Server server;
    uint32_t grid[3]; // for SERVER_COARSE
} Service;

typedef struct {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared;
    uint32_t image; // the number in its SAY_IMAGE, or 0
    uint32_t call;  // CUPTI's number for the call that launches it, or its graph
    LaunchOrigin origin;
    uint32_t awaits_answer;
    Service service;
} LaunchShape;

typedef struct {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared;
    uint32_t call;
    uint32_t name; // the field that has it
    float microseconds;
} KernelTime;

// After the first field of a message about an image. Under -rdc, the fat binaries that were linked
// into it follow.
typedef enum { IMAGE_BYTES = 1, IMAGE_TRITON_CACHE, IMAGE_LINKED_FROM } ImageField;

typedef struct {
    uint64_t place; // stands for where it lies in which file; 0 if it lies in none
    uint64_t arch;  // of all the GPUs; 0 if they differ
} LoadFacts;

// The launches that a kernel's new code serves.
typedef struct {
    uint32_t most_threads;
    uint32_t only_block[3]; // zeros if any shape will do
    uint32_t adds_shared;   // so it leaves less dynamic shared memory
} Coverage;

// As in ptx/coarse.h. The factor is 0 if there is no such kernel.
typedef struct {
    uint32_t factor, axis;
} CoarseRule;

typedef struct {
    Coverage own, coarse;
    CoarseRule rule;
    Server fallback; // for the launches that neither covers; SERVER_OWN if there is none
} NewKernelTerms;

// The terms, then its name and those of the kernels beside it, which are empty if there are none.
typedef enum { NEW_TERMS, NEW_NAME, NEW_COARSE_NAME, NEW_COPY_NAME, NEW_FIELDS } NewKernelField;

typedef enum { BY_NVRTC, BY_NVJITLINK, BY_DRIVER_LINKER } Compiler;

// One compilation or link. Options follow, then an empty field, then a label and the bytes of each
// input: NVRTC's program and headers with their names, or what a linker took besides LTO-IR, with
// the ptxas options for that input alone. A link may first ask with no PTX, which is dear to get.
typedef enum {
    COMPILED_BY,    // Compiler
    COMPILED_PTX,   // as the program may have loaded it
    COMPILED_CUBIN, // likewise
    COMPILED_PTX_WITH_LINES,
    COMPILED_OPTIONS,
} CompiledField;

// The floating-point types that a kernel's results may have.
enum { FLOATS_F16 = 1, FLOATS_BF16 = 2, FLOATS_F32 = 4, FLOATS_F64 = 8 };

// No two numbers differ by more, relatively. Data that is not floating-point differs by this.
#define UNLIKE 2.0

typedef struct {
    uint32_t floats;
    uint32_t prints;            // the kernel may call printf
    uint32_t calls_unread_code; // in another object, which may write to a surface
} ReplayPlan;

// A variable travels as its name, after one of these letters.
enum {
    VARIABLE_WRITABLE = 'g',
    VARIABLE_CONSTANT = 'c',
    VARIABLE_PRIVATE = 'p', // it starts with addresses in its own module, so it cannot be copied
};

typedef struct {
    int32_t registers, shared, stack;
} KernelFacts;

typedef struct {
    char device[256];
    uint32_t arch, sms;
    KernelFacts kernel;
    uint32_t is_cooperative;
    uint32_t host_pointer_in; // the parameter, from 1, of a struct that seems to hold one; or 0
    uint64_t bytes_saved, bytes_changed;
    double microseconds;      // of the first run
    double look_seconds;      // that a look at all memory takes, as may come before a thorough run
    double idle_microseconds; // what the timer shows for no kernel at all
    double bytes_per_second;  // the memory's peak, from its clock and width; 0 if that is unknown
    uint32_t can_empty_cache; // a run can start cold
} StopFacts;

enum { OWN_KERNEL = 0 };

typedef enum { LOAD_CUBIN, LOAD_COARSE_RULE, LOAD_COARSE_NAME, LOAD_VARIABLES } LoadField;

typedef struct {
    uint32_t kernel;
    KernelFacts facts;       // of the kernel that will run
    char why_not_coarse[96]; // empty unless it has a coarse kernel that this launch does not get
} Loaded;

typedef struct {
    uint32_t kernel;
    uint32_t is_thorough;   // look at all memory and measure differences, not only at the results
    uint32_t is_cold;       // with nothing of the program's in the L2 cache
    uint32_t skips_measure; // a thorough run only tells whether memory differs
} RunRequest;

typedef struct {
    uint64_t bytes;  // that differ from the program's own kernel's
    double relative; // the largest difference
} Difference;

typedef struct {
    uint32_t differs;
    Difference difference; // only from a thorough run
    char place[96];        // of the first difference, likewise
} RunResult;
