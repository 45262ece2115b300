// Estimates the tick rate (HZ) of a kernel whose trace does not state it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Most preemptions happen on ticks, so this class looks for a tick length that divides the gaps
// between preemptions.
class TickRateEstimator {
 public:
  void AddPreemption(Cpu cpu, Time time);

  // Returns nothing if no rate fits clearly better than chance.
  std::optional<int> Rate() const;

 private:
  static constexpr std::array<int, 4> kRates{100, 250, 300, 1000};

  std::vector<Time> last_;                     // each CPU's last preemption
  std::array<int64_t, kRates.size()> fits_{};  // for each rate, the number of gaps that fit it
  int64_t gaps_ = 0;
};

}  // namespace plugsched
