// plugsched-bench [SCHEDULER...]   measures the simulator
// plugsched-bench trace            measures the trace reader
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <limits>

#include "tools/bench/measure.h"

namespace plugsched {
namespace {

double SecondsIn(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

std::optional<Cost> CostOf(const std::function<bool()>& work, int repeats) {
  Cost cost{.seconds = std::numeric_limits<double>::max()};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const pid_t child = fork();
    if (child == 0) _exit(work() ? 0 : 1);
    int status = 0;
    rusage usage{};
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) return std::nullopt;
    cost.seconds = std::min(cost.seconds, SecondsIn(usage.ru_utime) + SecondsIn(usage.ru_stime));
    cost.megabytes = std::max(cost.megabytes, static_cast<double>(usage.ru_maxrss) / 1024);
  }
  return cost;
}

}  // namespace plugsched

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool done = words == std::vector<std::string>{"trace"} ? plugsched::BenchTraceReader()
                                                               : plugsched::BenchSimulator(words);
  if (!done) std::cerr << "error: a run failed\n";
  return done ? 0 : 1;
}
