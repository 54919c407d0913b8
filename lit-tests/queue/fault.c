// When the driver reports a fault, the program ends with the name of the last kernel that announced itself.
// The simulator reports a fault by itself, so here the runtime is given a driver that has failed.
//
// RUN: clang -I%repository/passes/host/runtime -ffreestanding -w %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s
// CHECK:      ompforge: the second region failed: error 700
// CHECK-NEXT: ompforge: its launch was queued; set NO_QUEUE=1 to stop at the launch itself
//
// RUN: %host-ir sm_90 %s -DPROGRAM | FileCheck %s --check-prefix=LABEL
// RUN: %queue-cc %s -DPROGRAM -o %t && not %t 2>&1 | FileCheck %s --check-prefix=SIMULATED

#ifdef PROGRAM
int main(void) {
  for (int step = 0; step < 9; step++)
    // LABEL:     c"the target region at line [[#@LINE+2]], in main of {{.*}}fault.c\00"
    // SIMULATED: in __omp_offloading_{{.*}}_main_l[[#@LINE+1]],
#pragma omp target
    if (step == 5)
      __builtin_trap();
}
#else
#define SIMULATOR_PREFIX ""
#define NO_QUEUE_VARIABLE "NO_QUEUE"
enum { MARK_OF_DEPENDENT = 1, MOST_REGION_PARAMETERS = 1, RECORD_IS_LAST = 0, SEPARATE_OFFSET = 8 };
#include "queue.h"

double omp_get_wtime(void) { return 0; }
static int report_fault(void *stream) { return 700; }
static int describe(int status, const char **text) { return *text = status == 700 ? "error 700" : "another", 0; }

static void add_kernel(struct queue *queue, uint32_t mark, const char *label) {
  struct kernel *kernel = allocate(sizeof *kernel + 32);
  kernel->mark = mark, kernel->next_of_queue = queue->kernels, queue->kernels = kernel;
  __builtin_strcpy(kernel->label, label);
}

int main(void) {
  static struct signals signals = {.running = 4 | MARK_OF_DEPENDENT};
  static struct queue queue = {.signals = &signals};
  add_kernel(&queue, 2, "the first region"), add_kernel(&queue, 4, "the second region");
  add_kernel(&queue, 6, "the third region");
  driver.synchronize = report_fault, driver.describe_error = describe;
  wait_for(&queue);
}
#endif
