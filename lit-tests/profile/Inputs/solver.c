#include <stdio.h>

static float field[25000], other[50000];

void slow(void) {
  // </div><script>document.title = "ran"</script><img src=x onerror="document.title = 'ran'"> &amp;
#pragma omp target teams distribute parallel for num_teams(7) thread_limit(64) dist_schedule(static, 9)
  for (int i = 0; i < 25000; i++)
    field[i]++;
}

void wasteful(void) {
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(32) map(to : other)
  for (int i = 0; i < 25000; i++)
    field[i] += other[i];
}

int main(int argc, char **argv) {
#pragma omp target data map(to : field)
  {
    for (int round = 0; round < 12; round++)
      slow(), slow(), wasteful();
#pragma omp target update from(field[:500])
  }
  puts("the program's own output");
  return argc - 1;
}
