// That function is in another file.
#define NAME "rows_elsewhere"
#define MULTIPLY multiply_elsewhere
#include "rows.cpp"
