// Tunables that hold a length of time, and whose defaults grow with the number of CPUs.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "plugsched/sdk.h"

namespace plugsched::fair {

// Linux keeps these lengths in 32 bits.
inline constexpr int64_t kLongestTunableNs = UINT32_MAX;

// Completes the description of a tunable that counts nanoseconds.
constexpr sdk::Setting InNanoseconds(sdk::Setting setting) {
  setting.unit = "ns";
  setting.max = kLongestTunableNs;
  return setting;
}

class Scaling : public sdk::Tunable {
 public:
  explicit Scaling(const sdk::Services& services)
      : Tunable(services,
                {.name = "tunable_scaling",
                 .help = "scaling of defaults by CPU count (up to 8): 0 none, 1 log2, 2 linear",
                 .initial = kLogarithmic,
                 .max = kLinear,
                 .original = "/sys/kernel/debug/sched/tunable_scaling"}),
        counted_cpus_(std::min(services.cpu_count(), kMaxCountedCpus)) {}

  int64_t Factor() const {
    if (value() == kLinear) return counted_cpus_;
    return value() == kLogarithmic ? std::bit_width(counted_cpus_) : 1;
  }

 private:
  static constexpr int kLogarithmic = 1;
  static constexpr int kLinear = 2;
  static constexpr int kMaxCountedCpus = 8;

  unsigned counted_cpus_;
};

// `setting.initial` is the length for one CPU. Once the user has given a value, it is not scaled.
class ScaledLength : public sdk::Tunable {
 public:
  ScaledLength(const sdk::Services& services, const Scaling& scaling, const sdk::Setting& setting)
      : Tunable(services, InNanoseconds(setting)),
        scaling_(scaling),
        unscaled_ns_(setting.initial) {
    Update(nullptr);
  }

  // To be called whenever any tunable has been set.
  void Update(const int64_t* changed) {
    given_ = given_ || Is(changed);
    if (!given_) Set(unscaled_ns_ * scaling_.Factor());
  }

 private:
  const Scaling& scaling_;
  int64_t unscaled_ns_;
  bool given_ = false;
};

}  // namespace plugsched::fair
