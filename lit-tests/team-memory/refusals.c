// Team memory is laid out when a launch starts, so a size that is found later has no place in it.
//
// RUN: %remarks gfx90a %s | FileCheck %s --implicit-check-not=OF100

void late_length(int *lengths) {
#pragma omp target teams distribute map(lengths[:8])
  for (int row = 0; row < 8; row++) {
    int length = lengths[row];
    // CHECK: refusals.c:[[@LINE+1]]:{{.*}} stays in generic mode: an array's length {{.*}} [OF208]
    int tile[length];
#pragma omp parallel for
    for (int i = 0; i < length; i++) tile[i] = i;
    lengths[row] = tile[length / 2];
  }
}
