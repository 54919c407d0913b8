// A test makes the one mistake that its argument names, and none without an argument.
#pragma once
#include <string.h>

#define MISTAKE(name) (argc > 1 && !strcmp(argv[1], #name))
