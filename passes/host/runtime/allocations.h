// Whether a launch's arrays lie apart. No legal access through a pointer leaves the allocation that it points into.
#pragma once
#include "command.h"

// Each is named by its start, and zero stands for none. A pointer to the end of one may be at the start of the next.
struct allocation {
  uint64_t around, ending_there;
  bool is_unknown;
};

struct allocations {
  // The region's parameters, as bits.
  uint64_t wanted;
  struct allocation of[MOST_REGION_PARAMETERS];
};

static uint64_t start_of_allocation(uint64_t address) {
  uint64_t start = 0;
  return driver.pointer_attributes(1, (int[]){RANGE_START}, (void *[]){&start}, address) ? 0 : start;
}

// An address that libomptarget has translated lies within its mapping. Nothing touches a null pointer.
static struct allocation find_allocation(uint64_t address, bool may_be_end) {
  if (!address)
    return (struct allocation){0};
  uint64_t around = start_of_allocation(address);
  return (struct allocation){around, may_be_end && around == address ? start_of_allocation(address - 1) : 0, !around};
}

static bool may_reach(struct allocation it, uint64_t start) {
  return start && (it.around == start || it.ending_there == start);
}

// Whether each of those that are `written` shares its allocation with none of the others.
static bool lie_apart(const struct allocations *all, uint64_t written) {
  for (uint64_t left = all->wanted; left; left &= left - 1) {
    unsigned i = __builtin_ctzl(left);
    struct allocation one = all->of[i];
    if (one.is_unknown)
      return false;
    for (uint64_t others = written >> i & 1 ? all->wanted ^ 1ul << i : 0; others; others &= others - 1) {
      struct allocation other = all->of[__builtin_ctzl(others)];
      if (may_reach(other, one.around) || may_reach(other, one.ending_there))
        return false;
    }
  }
  return all->wanted;
}
