// Puts the runtime into the table of pointers through which libomptarget calls the driver.
#pragma once
#include "brief.h"
#include "clients.h"

// With one of these set, someone expects libomptarget to run every region, and to wait for it.
static bool is_vetoed(void) {
  static const char variables[][48] = {NO_QUEUE_VARIABLE,    COPY_RESULTS_VARIABLE,
                                       RECORD_VARIABLE,      "LIBOMPTARGET_INFO",
                                       "LIBOMPTARGET_DEBUG", "LIBOMPTARGET_PROFILE",
                                       "OMP_TOOL_LIBRARIES", "LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS"};
  for (unsigned i = 0; i < COUNT(variables); i++) {
    const char *value = getenv(variables[i]);
    if (value && *value && !is_same("0", value))
      return true;
  }
  return false;
}

struct replacement {
  void *original, *own, **place;
};

// All or none. It finds none where another copy of the runtime, or a recorder, has been.
static bool replace(struct replacement *replacements, unsigned count, const struct object *offload) {
  for (unsigned i = 0; i < count; i++)
    if (!(replacements[i].place = only_pointer_to(replacements[i].original, offload)))
      return false;
  for (unsigned i = 0; i < count; i++)
    __atomic_store_n(replacements[i].place, replacements[i].own, __ATOMIC_RELEASE);
  return true;
}

static void install_queue(const struct process *process) {
  // Which of the two libomptarget calls depends on its version.
  driver.allocate_host = DRIVER_CALL(process, cuMemAllocHost_v2);
  if (!only_pointer_to(driver.allocate_host, &process->offload))
    driver.allocate_host = DRIVER_CALL(process, cuMemAllocHost);
  struct replacement replacements[] = {
      {driver.set_context, set_context},
      {driver.record_event, record_event},
      {driver.wait_for_event, wait_for_event},
      {driver.upload, upload},
      {driver.copy, copy},
      {driver.copy_to_peer, copy_to_peer},
      {driver.allocate, allocate_on_device},
      {driver.free, free_when_unused},
      LAUNCHES_WITH_CONFIGURATION ? (struct replacement){driver.launch_with, launch_with_configuration}
                                  : (struct replacement){driver.launch, launch_kernel},
      {driver.allocate_host, count_and_allocate_host},
      {driver.allocate_managed, count_and_allocate_managed},
  };
  static const struct service own = {launch_region,  launch_task,  drain_unless_inside, touch_unless_inside,
                                     fill_on_device, note_mailbox, stop};
  exposure.has_other_clients = may_have_other_clients(process);
  report_wait = exported_function(&process->profiler, "ompforge_profile_wait");
  if (replace(replacements, COUNT(replacements), &process->offload))
    service = &own;
}

// A constructor, which follows the one that registers the device code and so loads the driver. It must see
// libomptarget's work from the start, to know which threads use a device.
void install(void) {
  static bool has_run;
  if (has_run)
    return;
  has_run = true;
  struct process process = read_process();
  // The table must not point into a library that `dlclose` can take away.
  if (!process.keeps_runtime || !find_polling_calls(&process))
    return;
  read_wait_policy();
  struct replacement waits[] = {{driver.synchronize, synchronize}, {driver.download, download}};
  if (replace(waits, COUNT(waits), &process.offload) && !process.has_tool && !is_vetoed() && find_queue_calls(&process))
    install_queue(&process);
}
