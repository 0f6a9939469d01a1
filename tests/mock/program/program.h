// A CUDA program that does as its arguments say, in order. It ends with code 1 if a call fails.
//
// Code. A launch takes the latest module's kernel; if that has none, a plain one is loaded as PTX.
//   load:FILE[+FILE]...  the others are a wrapper's prelinked fat binaries. `embedded` is the file
//                        that the program was linked with.
//   by=HOW               data (the default), ex, fatbin or file make a module; library,
//                        library-file or wrapper, as the runtime has it, make a library
//   handle=function      launches a library's CUfunction; `kernel`, the default, its CUkernel
//   handle=listed        launches the first in the list of its kernels, whatever its name
//   use:N  unload        takes the Nth module as the latest; unloads the latest
//   jit:FILE             the driver makes this cubin of the next image
//   hush                 the driver does not report the next module's cubin
//   stray:FILE           the driver loads a module by itself; with unseen:FILE, it tells no one
//   elsewhere:CUBIN      the driver reports it as loaded in another context
//   get:NAME  put:NAME:N prints or sets an int variable
//   address=leaked       a variable's address comes as from a kernel, and is not `asked` for
//   find:KERNEL          only gets its handle
//   around:KERNEL        takes the module of that function of a library as the latest
//   list:N               prints how many kernels it has, and the first N; it launches none
//   query:KERNEL:BLOCK   prints its attributes and occupancy
//   allow:KERNEL:BYTES   raises its limit of dynamic shared memory
//
// Launches. A setting holds until it is changed. See Work, and driver/program_kernel.c.
//   KERNEL:BLOCK         launches it
//   times=1 grid=4 rows=1 dynamic=0 us=100 noisy=0 ints=256
//   call=HOW             plain, packed, ex or cooperative
//   stream=WHICH         legacy, own or per-thread
//   shared=0.5           the factor of its time if it has static shared memory
//   outside=FACTOR       another one, outside replays
//   mishap=WHAT          there, such a kernel also: faults, hangs, wrong or none
//   O1=1 level10=1       the factors of its time if ptxas had -O1, or --register-usage-level=10
//   hinted=1             that factor if its stores are streaming; after-hinted=1 is for the next
//   launch input=KB sets=1      it reads this much, from each of these sets in turn. The L2 has
//   4096 KB. cold=US              more time if its input is not cached; cold-shared=1 is that
//   time's factor in=MEMORY            where a new kernel counts its runs: device, pinned or
//   managed far:MEMORY           it also counts in one of those, in `heap`, or in the variable of
//   that name hog:MB               allocates that much, nearly all zeros; fill:MEMORY:MB has no
//   zeros surface              makes a surface object usage                prints what is allocated
//   and loaded, and what kernels have touched
//
// Others that write to memory with no call. MEMORY may also be registered, shared (registered, and
// mapped shared) or exported (device memory that another process could open).
//   writer:MEMORY        a thread counts there, in an allocation of its own; for `shared`, a
//   process writer:beside        it counts in the word after the far counter; `argument`, after the
//   results when=always          or `load`: once, as the first variant is loaded; or N: in the Nth
//   replayed run deaf=1               it blocks all signals writes               stops it, and
//   prints how many of its counts were lost
//
// Graphs.
//   capture, nodes       begins one, by stream capture or node by node. Launches go into it.
//   host memset empty alloc child   add a node; the child is the graph before. `fork` lets the
//                        next node depend on nothing.
//   end, end-params      instantiates it; `update` instead updates the last one with it
//   graph:N              launches it N times
//   set:KERNEL:BLOCK     changes its last kernel node; enable:0 and enable:1 switch that
//   again:GRID[:BLOCK]   reads that node back and prints it, sets it again in this shape, and
//                        updates the instance. `cooperate` makes it cooperative, and instantiates.
//   forget, destroy      destroys the graph, or its instance
//
// The rest.
//   results  clock       print how often each kernel ran; the kernels' time, without replays
//   trace                from now on, prints the code that each launch runs
//   thread:N  join       a second thread takes the next N words; waits for it
//   sync  reset  stdin   waits for the GPU; resets it; copies standard input to the output
//   crash  hang  _exit:N  exit:N
#pragma once

#include "tests/mock/common.h"

#define CHECK(call) check(call, #call)
void check(CUresult result, const char *call);

// NAME, NAME:VALUE or NAME:VALUE:NUMBER. A part that is missing is empty.
typedef struct {
    const char *name, *value;
    unsigned number;
} Word;

// The latest NAME=VALUE of this thread.
const char *option(const char *name);
double amount(const char *name);

// These return false if the word is not theirs.
bool act_on_code(Word word);
bool act_on_memory(Word word);
bool act_on_writer(Word word);
bool act_on_graph(Word word);

// code.c
CUfunction find_kernel(const char *name);
CUdeviceptr find_variable(const char *name);
void forget_modules(void);

// launches.c
typedef struct {
    CUDA_KERNEL_NODE_PARAMS node;
    _Alignas(8) char values[4096];
    void *pointers[64];
} Request;

void describe_launch(Request *request, const char *kernel, unsigned block);
void launch(const char *kernel, unsigned block);
CUstream own_stream(void);
CUstream chosen_stream(void);
void forget_memory(void);
CUdeviceptr allocate(const char *kind, size_t bytes);
CUdeviceptr word_after_counter(const char *kernel); // the far one, with NULL

// graphs.c
bool is_capturing(void);
bool add_kernel_node(const Request *request); // false unless a graph is being built by nodes
