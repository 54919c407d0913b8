// A damped wave on a ring, in five stages.
#pragma once

struct Wave {
  int cells;
  double *height, *speed, *slope, *force;
};

void find_slope(const Wave &wave);
void find_force(const Wave &wave);
void accelerate(const Wave &wave, double dt);
void damp(const Wave &wave, double factor);
void advance(const Wave &wave, double dt);
