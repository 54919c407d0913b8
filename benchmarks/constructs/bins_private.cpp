// The body reads its copy, so every thread needs one.
#define NAME "bins_private"
#define UPDATE(bin) if (bin >= 0) bin += 1
#include "bins.cpp"
