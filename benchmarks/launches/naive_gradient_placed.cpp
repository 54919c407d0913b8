#define PLACED
#include "naive_gradient.cpp"
