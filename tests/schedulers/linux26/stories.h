// What the tests of the PlugSched schedulers share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {

using Lines = std::vector<std::string>;

inline int Pr(Driver& driver, TaskId task) { return driver.core().PriorityOf(task); }

// Runs until the tick of that instant has been handled.
inline void RunThrough(Driver& driver, Time time) {
  driver.RunUntil(time);
  driver.Settle();
}

// Each change of task so far, as "hog from 50 ms at PR 25".
inline Lines Trace(Driver& driver) {
  Lines lines;
  for (const Switch& change : driver.Switches()) {
    lines.push_back(change.task + " from " + std::to_string(change.time / 1ms) + " ms at PR " +
                    std::to_string(change.priority));
  }
  return lines;
}

inline bool Explained(const Driver& driver, const std::string& part) {
  return std::ranges::any_of(driver.Reasons(),
                             [&](const std::string& reason) { return reason == Has(part); });
}

// Stand-ins for what Paolo Ornati ran beside dd in December 2005.
inline constexpr const char* kHog = "{name = 'hog', do = ['run forever']}";
inline constexpr const char* kEncoder =
    "{name = 'encoder', repeat = 'forever', do = ['run 300ms', 'sleep 40ms']}";
inline constexpr const char* kFoolers =
    "{name = 'long', repeat = 'forever', do = ['run 42ms', 'sleep 6ms']},"
    "{name = 'short', repeat = 'forever', do = ['run 17ms', 'sleep 6ms']}";

inline RunResult RunBesideDd(const std::string& plugin, const std::string& tasks) {
  return Run(plugin, "duration = '60s'\ntask = [" + tasks +
                         ", {name = 'dd', repeat = 'forever', do = ['run 0.4ms', 'disk 7.6ms']}]");
}

// Alone, dd uses 0.4 ms in every 8.
inline double SlowDownOfDd(const std::string& plugin, const std::string& tasks) {
  return 5 / CpuPercent(RunBesideDd(plugin, tasks), "dd");
}

inline Near WithinAQuarterOf(double value) { return {value, value / 4}; }

// A hog beside ten tasks that each run for 8 ms and sleep for 8 ms.
inline double HogPercentBesideBusySleepers(const std::string& plugin) {
  const RunResult result = Run(plugin, R"(
    duration = "300s"
    task = [{ name = "sleeper", count = 10, repeat = "forever", do = ["run 8ms", "sleep 8ms"] },
            { name = "hog", do = ["run forever"] }])");
  return CpuPercent(result, "hog");
}

// The length of the first turn of two real-time round-robin tasks.
inline Duration RoundRobinTurn(const std::string& plugin, const DriverOptions& options = {},
                               int nice = 0) {
  Driver driver(plugin, options);
  const TaskOptions realtime{.nice = nice, .policy = Policy{PS_POLICY_ROUND_ROBIN, 1}};
  driver.Create("first", realtime);
  driver.Create("second", realtime);
  driver.RunFor(1s);
  return driver.Switches().at(1).time;
}

}  // namespace plugsched
