#define PLACED
#include "naive_stencil.cpp"
