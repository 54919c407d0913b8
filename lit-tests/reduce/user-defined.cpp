// Structures of odd sizes move by shuffles and are combined by the user's own code.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %sim-run sm_90,gfx90a %s

// CHECK: call i32 @llvm.nvvm.shfl.sync.down.i32(

#include "../Inputs/expect.h"

struct Range {
  double low = 1e9;
  short high = -9999;
  void widen(const Range &other) {
    if (other.low < low) low = other.low;
    if (other.high > high) high = other.high;
  }
};
#pragma omp declare reduction(widen : Range : omp_out.widen(omp_in))

struct Colour {
  unsigned char channels[3];
};
#pragma omp declare reduction(+ : Colour : omp_out.channels[0] += omp_in.channels[0],                       \
                                  omp_out.channels[2] += omp_in.channels[2]) initializer(omp_priv = Colour{})

int main() {
  Range range;
  Colour colour = {{1, 2, 3}};
#pragma omp target teams distribute parallel for reduction(widen : range) reduction(+ : colour)              \
    num_teams(5) thread_limit(67)
  for (int i = 0; i < 200; i++) {
    range.widen({i + 0.5, short(i - 1000)});
    colour.channels[i % 2 * 2]++;
  }
  EXPECT(range.low == 0.5 && range.high == -801);
  EXPECT(colour.channels[0] == 101 && colour.channels[1] == 2 && colour.channels[2] == 103);
}
