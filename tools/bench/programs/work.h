/* The CPU work that the benchmark's programs do. */
#pragma once

#include <stdint.h>

/* Each round depends on the last, so that the compiler cannot shorten the loop. */
static inline uint64_t Work(uint64_t value, uint64_t rounds) {
  for (uint64_t round = rounds; round > 0; --round) {
    value = (value ^ (value >> 29)) * 6364136223846793005U + round;
  }
  return value + 1;
}
