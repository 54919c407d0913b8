typedef struct { double value; int at; } Best;
typedef struct { unsigned char r, g, b; } Colour;
typedef struct { long count, *report; } Tally;

#pragma omp begin declare target
static Best better(Best a, Best b) { return a.value < b.value || (a.value == b.value && a.at < b.at) ? a : b; }
static Colour blend(Colour a, Colour b) { return (Colour){a.r + b.r, a.g ^ b.g, a.b > b.b ? a.b : b.b}; }
static long longer(long a, long b) { return a > b ? a : b; }
static void tally(Tally *sum, const Tally *part) { sum->count += part->count; if (sum->report) *sum->report = sum->count; }
#pragma omp end declare target

#pragma omp declare reduction(better : Best : omp_out = better(omp_out, omp_in)) initializer(omp_priv = {1e300, 0})
#pragma omp declare reduction(blend : Colour : omp_out = blend(omp_out, omp_in))
#pragma omp declare reduction(longer : long : omp_out = longer(omp_out, omp_in)) initializer(omp_priv = omp_orig)
#pragma omp declare reduction(tally : Tally : tally(&omp_out, &omp_in)) initializer(omp_priv = {0, 0})
