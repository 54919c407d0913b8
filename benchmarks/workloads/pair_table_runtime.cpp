// pair_table with the section's length known only at run time.
#define RUNTIME_LENGTH
#include "pair_table.cpp"
