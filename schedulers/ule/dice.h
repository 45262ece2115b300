// The original's random number generator, of which each CPU has one.
#pragma once

#include <cstdint>
#include <vector>

namespace plugsched::ule {

class Dice {
 public:
  // Any number of rolls changes the state by one multiplication and one addition, because the
  // generator is linear congruential. A search can therefore skip the rolls that it does not need.
  struct Jump {
    uint32_t multiplier = 1;
    uint32_t increment = 0;
  };

  // Element n of the result jumps over n rolls.
  static std::vector<Jump> JumpsUpTo(int rolls) {
    std::vector<Jump> jumps(rolls + 1);
    for (int n = 0; n < rolls; ++n) {
      jumps[n + 1] = {jumps[n].multiplier * kOneRoll.multiplier,
                      jumps[n].increment * kOneRoll.multiplier + kOneRoll.increment};
    }
    return jumps;
  }

  explicit Dice(uint32_t seed = 0) : state_(seed) {}

  int Roll() {
    const int roll = Peek(kOneRoll);
    Skip(kOneRoll);
    return roll;
  }

  // What the last roll of the jump would give. The dice do not change.
  int Peek(Jump jump) const {
    return static_cast<int>((state_ * jump.multiplier + jump.increment) >> 16);
  }

  void Skip(Jump jump) { state_ = state_ * jump.multiplier + jump.increment; }

 private:
  static const Jump kOneRoll;

  uint32_t state_;
};

inline constexpr Dice::Jump Dice::kOneRoll{.multiplier = 69069, .increment = 5};

}  // namespace plugsched::ule
