typedef struct { int count; u64 *cells; } View;
#pragma omp declare mapper(View view) map(view.cells[:view.count])
