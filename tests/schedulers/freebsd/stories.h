// What the tests of the FreeBSD plugins share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/clocks.h"
#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {

inline constexpr Policy kIdleClass{PS_POLICY_IDLE};
inline constexpr Policy kRealtime{PS_POLICY_FIFO, 1};

// Just after stat tick k.
inline Time AfterTick(int64_t tick, int rate = freebsd::kClocks.stat_hz) {
  return Time(sdk::TimeOfTick(tick, rate) + 1);
}

// Each change of hands as "tick name priority", given the priority that top shows as zero.
inline std::vector<std::string> Handovers(Driver& driver, int shown_as_zero) {
  std::vector<std::string> lines;
  for (const Switch& change : driver.Switches()) {
    lines.push_back(sdk::Text(sdk::TicksUntil(change.time.count(), freebsd::kClocks.stat_hz), " ",
                              change.task, " ", change.priority + shown_as_zero));
  }
  return lines;
}

enum class Lock : uint8_t { kKernel, kUser };

inline void BlockOnLock(Driver& driver, TaskId waiter, TaskId holder, Lock lock = Lock::kKernel) {
  driver.core().Block(waiter, PS_SLEEP_LOCK, lock == Lock::kKernel);
  driver.core().Lend({&waiter, 1}, holder);
}

inline void HandOverLock(Driver& driver, TaskId holder, TaskId waiter) {
  driver.core().Lend({&waiter, 1}, TaskId::kNone);
  driver.Wake(waiter, {holder});
}

inline double ShareOfFirstHog(const std::string& plugin, int nice, int rival_nice,
                              const std::vector<std::string>& tunables = {}) {
  const std::string workload =
      sdk::Text("duration = '300s'\ntask = [{name = 'a', do = ['run forever'], nice = ", nice,
                "}, {name = 'b', do = ['run forever'], nice = ", rival_nice, "}]");
  return CpuPercent(Run(plugin, workload, tunables), "a");
}

// In seconds, as a mean over 20 seeds.
struct Finish {
  double first = 0;
  double last = 0;
};

// Mateusz Guzik's report of March 2023: nine workers of 20 s on eight CPUs.
inline Finish NineWorkers(const std::string& plugin, const std::vector<std::string>& tunables = {},
                          const std::string& topology = "") {
  constexpr int kSeeds = 20;
  const std::string workload = "task = [{name = 'worker', count = 9, do = ['run 20s']}]\n" +
                               ("[machine]\ncpus = 8\n" + topology);
  Finish mean;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const RunResult result = Run(plugin, workload, tunables, seed);
    const Time first = std::ranges::min(result.tasks, {}, &TaskResult::end).end.value_or(kNever);
    mean.first += Seconds(first) / kSeeds;
    mean.last += Seconds(result.elapsed) / kSeeds;
  }
  return mean;
}

inline int64_t TunableValue(Driver& driver, const std::string& name) {
  const std::vector<Tunable> tunables = driver.core().plugin().tunables();
  return std::ranges::find(tunables, name, &Tunable::name)->value;
}

}  // namespace plugsched
