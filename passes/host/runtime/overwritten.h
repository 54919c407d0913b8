// Spares a region the upload of an array that its kernel overwrites. abi/src/overwrites.rs describes the formulas.
#pragma once
#include "maps.h"

enum { MOST_SPARING_MAPS = 128 };

struct evaluation {
  const struct arguments *arguments;
  const char *text;
  int64_t indices[MOST_LOOPS];
  // Once it is false, values mean nothing.
  bool holds;
};

// The entry that a parameter has among the maps, or their number.
static unsigned entry_of(const struct arguments *arguments, uint64_t parameter) {
  unsigned entry = 0;
  while (entry < arguments->count && !(arguments->types[entry] & MAP_PARAMETER && !parameter--))
    entry++;
  return entry;
}

static int64_t low_bits(int64_t value, unsigned bits) { return (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits); }

static bool combine(char step, int64_t *left, int64_t right) {
  switch (step) {
  case STEP_PLUS: return !__builtin_add_overflow(*left, right, left);
  case STEP_MINUS: return !__builtin_sub_overflow(*left, right, left);
  case STEP_TIMES: return !__builtin_mul_overflow(*left, right, left);
  case STEP_QUOTIENT: return *left >= 0 && right > 0 && (*left /= right, true);
  case STEP_BELOW: return *left = *left < right, true;
  default: return *left = *left == right, true;
  }
}

// Works out the next formula, and returns the step that ends it. An empty one gives that step's number.
static char evaluate(struct evaluation *it, int64_t *result) {
  int64_t stack[MOST_LETTERS / 2 + 1], *top = stack;
  for (;;) {
    uint64_t number = 0;
    while (*it->text <= '9')
      number = 10 * number + (*it->text++ - '0');
    char step = *it->text++;
    if (step < 'a')
      return *result = top == stack ? number : *top, step;
    if (step == STEP_CONSTANT) {
      *++top = number, it->holds &= *top >= 0;
    } else if (step == STEP_INDEX) {
      *++top = it->indices[number];
    } else if (step == STEP_ARGUMENT) {
      unsigned entry = entry_of(it->arguments, number);
      it->holds &= entry < it->arguments->count && it->arguments->types[entry] & MAP_LITERAL;
      *++top = it->holds ? it->arguments->bases[entry] : 0;
    } else if (step == STEP_LOWBITS) {
      *top = low_bits(*top, number);
    } else if (step == STEP_FITS || step == STEP_NATURAL) {
      it->holds &= step == STEP_FITS ? low_bits(*top, number) == *top : *top >= 0;
    } else {
      top--, it->holds &= combine(step, top, top[1]);
    }
  }
}

// What one store writes in all iterations: `bytes` from `origin`, which each loop moves by up to its reach.
struct store {
  int64_t bytes, origin, reaches[MOST_LOOPS];
};

// What is linear stays in range everywhere if it does at the corners. The range leaves room for sums.
static struct store read_store(struct evaluation *it, int64_t bytes, const int64_t *counts, unsigned loops) {
  struct store store = {bytes};
  const char *formula = it->text;
  for (unsigned corner = 0; corner < 1u << loops; corner++) {
    int64_t offset;
    for (unsigned i = 0; i < loops; i++)
      it->indices[i] = corner >> i & 1 ? counts[i] - 1 : 0;
    it->text = formula, evaluate(it, &offset);
    it->holds &= bytes > 0 && low_bits(bytes, 48) == bytes && low_bits(offset, 48) == offset;
    if (it->holds && !corner)
      store.origin = offset;
    if (it->holds && __builtin_popcount(corner) == 1)
      store.reaches[__builtin_ctz(corner)] = offset - store.origin;
  }
  return store;
}

// Adds a store that moves in step with it, if no gap lies between them.
static void absorb(struct store *run, const struct store *other) {
  int64_t end = run->origin + run->bytes, other_end = other->origin + other->bytes;
  if (other->origin > end || other_end < run->origin || __builtin_memcmp(run->reaches, other->reaches, sizeof run->reaches))
    return;
  run->origin = other->origin < run->origin ? other->origin : run->origin;
  run->bytes = (other_end > end ? other_end : end) - run->origin;
}

// The bytes that one parameter's stores fill with no gap, counted from that parameter. None if that is not certain.
static struct section filled(struct evaluation *it) {
  int64_t counts[MOST_LOOPS], value;
  struct store stores[MOST_STORES], *run = stores;
  unsigned loops = 0, count = 0;
  for (char step; (step = evaluate(it, &value)) != STEP_END; it->holds &= value > 0)
    if (step == STEP_COUNT)
      counts[loops++] = value > 0 ? value : 1;
    else if (step == STEP_BYTES)
      stores[count++] = read_store(it, value, counts, loops);
  if (!it->holds)
    return (struct section){0};
  for (unsigned round = 0; round < count * count; round++)
    absorb(run, &stores[round % count]);
  // A loop lengthens the run if its steps are no longer than that.
  for (unsigned round = 0; round < loops * loops; round++) {
    int64_t *reach = &run->reaches[round % loops], length = __builtin_labs(*reach);
    if (length && length / (counts[round % loops] - 1) <= run->bytes)
      run->bytes += length, run->origin += *reach < 0 ? *reach : 0, *reach = 0;
  }
  return (struct section){run->origin, run->bytes};
}

// Whether the kernel comes to the section by this entry's parameter alone.
static bool is_only_way(const struct arguments *arguments, unsigned entry) {
  for (unsigned i = 0; i < arguments->count; i++) {
    bool is_value = arguments->types[i] & MAP_LITERAL;
    struct section other = is_value ? (struct section){arguments->bases[i], 0} : section_of(arguments, i);
    if (i != entry && arguments->types[i] != MAP_ATTACH && meets(section_of(arguments, entry), other))
      return false;
  }
  return true;
}

// Returns whether `types` now stands for the region's, with fewer uploads.
static bool spare_uploads(const struct request *request, uint64_t types[MOST_SPARING_MAPS]) {
  const struct arguments *arguments = request->arguments;
  struct evaluation it = {arguments, request->site->overwrites};
  if (!*it.text || arguments->count > MOST_SPARING_MAPS || !has_plain_maps(request))
    return false;
  __builtin_memcpy(types, arguments->types, arguments->count * sizeof *types);
  while (*it.text) {
    int64_t parameter;
    it.holds = true, evaluate(&it, &parameter);
    struct section stored = filled(&it);
    unsigned entry = entry_of(arguments, parameter);
    if (entry == arguments->count || types[entry] & (MAP_LITERAL | MAP_PRIVATE | MAP_MEMBER_OF))
      continue;
    stored.start += arguments->bases[entry];
    if (arguments->sizes[entry] >= SMALLEST_WATCHED && contains(stored, section_of(arguments, entry)) &&
        is_only_way(arguments, entry))
      types[entry] &= ~MAP_TO;
  }
  return true;
}
