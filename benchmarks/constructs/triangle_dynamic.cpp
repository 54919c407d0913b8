#define SCHEDULE dynamic
#define NAME "triangle_dynamic"
#include "triangle.cpp"
