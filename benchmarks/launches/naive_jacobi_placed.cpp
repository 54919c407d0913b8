#define PLACED
#include "naive_jacobi.cpp"
