// Real-time throttling, as in Linux 6.1.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/core/realtime_limit.h"

namespace plugsched {

// Bars real-time tasks from a CPU on which they have used more than the quota in this period, even
// if the CPU then idles. Deadline tasks use up the quota too, but are never stopped by it.
class RealtimeThrottle final : public RealtimeLimit {
 public:
  RealtimeThrottle(Context context, Bandwidth limit);

  void Charge(Cpu cpu) override;
  bool Tick() override;
  void OnTimer(const Timer& timer) override;
  void OnRealtimeTaskRunnable() override;

 private:
  struct Usage {
    Duration used{};
    Time charged_until{};
  };

  std::vector<Usage> usage_;  // for each CPU
  uint64_t timer_ = 0;        // the serial number of the period timer, or 0 while it is stopped
};

}  // namespace plugsched
