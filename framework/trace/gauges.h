// Running measurements of the traced machine as a whole.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Who was in whose way. Times never go back.
class Crowding {
 public:
  enum class Tenant : uint8_t { kNone, kKept, kDropped };

  void SetCpus(int cpus, Time now);
  void SetTenant(Cpu cpu, Tenant tenant, Time now);
  void AddWaiters(Cpu cpu, int change, Time now);

  // A clock that runs while this CPU has a kept thread, and some other CPU has none.
  Duration RoomElsewhere(Cpu cpu, Time now) const;

  // For which dropped threads had a CPU that others were waiting for.
  Duration lost() const { return lost_; }

 private:
  struct Processor {
    Tenant tenant = Tenant::kNone;
    int waiters = 0;
    Time changed{};
    Duration room_at_change{};
    Duration room_elsewhere{};
  };

  Duration Room(Time now) const;
  void Update(Cpu cpu, Time now);

  std::vector<Processor> cpus_;
  int kept_ = 0;
  Time changed_{};
  Duration room_{};
  Duration lost_{};
};

// Finds the kernel's tick rate, since most preemptions fall on ticks.
class TickFinder {
 public:
  void AddPreemption(Cpu cpu, Time time);
  std::optional<int> Rate() const;

 private:
  static constexpr std::array<int, 4> kRates{100, 250, 300, 1000};

  std::vector<Time> last_;
  std::array<int64_t, kRates.size()> fits_{};
  int64_t gaps_ = 0;
};

}  // namespace plugsched
