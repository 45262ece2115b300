#include "framework/live/cpu_usage.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "absl/strings/str_split.h"
#include "framework/live/live_driver.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

std::optional<Duration> ReadClock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

std::optional<Duration> IdleTimeOf(const std::vector<Cpu>& cpus) {
  constexpr size_t kIdleField = 4;
  constexpr size_t kIoWaitField = 5;
  std::ifstream file("/proc/stat");
  int64_t ticks = 0;
  size_t found = 0;
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    const std::vector<std::string> fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
    const int64_t cpu = ParseInteger(fields[0].substr(3)).value_or(kNoCpu);
    if (fields.size() <= kIoWaitField || std::ranges::count(cpus, cpu) == 0) continue;
    for (const size_t field : {kIdleField, kIoWaitField})
      ticks += ParseInteger(fields[field]).value_or(0);
    ++found;
  }
  if (found != cpus.size()) return std::nullopt;
  return Duration(ticks * (std::nano::den / sysconf(_SC_CLK_TCK)));
}

}  // namespace

CpuUsage CpuUsageOf(pid_t process, const std::vector<Cpu>& cpus) {
  clockid_t clock = 0;
  const std::optional<Duration> used =
      clock_getcpuclockid(process, &clock) == 0 ? ReadClock(clock) : std::nullopt;
  const Time now = MonotonicNow();
  return {now, used ? IdleTimeOf(cpus) : std::nullopt, used.value_or(Duration(0))};
}

Duration OwnCpuTime() { return ReadClock(CLOCK_THREAD_CPUTIME_ID).value_or(Duration(0)); }

}  // namespace plugsched
