// Linux's NI_RANDOM: a CPU that runs out of tasks balances a domain only about as often as doing so
// has lately found it a task.
#pragma once

#include <cstdint>

namespace plugsched::fair {

// The record of one CPU's new-idle passes at one level.
class NewIdleOdds {
 public:
  // Whether to make a pass, given random bits.
  bool Allows(uint64_t random) const { return static_cast<int64_t>(random % kScale) <= Chance(); }

  // A pass that was skipped counts as one that pulled nothing.
  void Record(bool pulled) {
    ++calls_;
    // A success also stands for those that the skipped passes would have had.
    if (pulled) successes_ += (kScale + Chance() / 2) / Chance();
    if (calls_ < kScale) return;
    ratio_ = successes_;
    calls_ /= 2;
    successes_ /= 2;
  }

 private:
  static constexpr int64_t kScale = 1024;

  int64_t Chance() const { return 1 + ratio_; }

  int64_t calls_ = kScale / 2;
  int64_t successes_ = kScale / 4;
  int64_t ratio_ = kScale / 2;  // successes in kScale calls
};

}  // namespace plugsched::fair
