// Reads a made-up trace of 1 GB, in which 16 pairs of tasks on 16 CPUs wake each other.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/strings/str_format.h"
#include "framework/input/workload_reader.h"
#include "framework/report/ftrace_writer.h"
#include "framework/report/table.h"
#include "tools/bench/measure.h"

namespace plugsched {
namespace {

constexpr int kCpus = 16;
constexpr double kMegabytes = 1000;
constexpr int kReadings = 3;

// Returns the number of bursts.
int64_t WriteTrace(const std::string& path) {
  using Kind = KernelEvent::Kind;
  std::ofstream file(path);
  double bytes = 0;
  FtraceWriter writer({.cpus = kCpus}, [&](std::string_view text) {
    file << text;
    bytes += static_cast<double>(text.size());
  });
  const auto task = [](int64_t number) {
    return TracedTask{static_cast<Tid>(1000 + number), absl::StrCat("worker/", number)};
  };
  int64_t burst = 0;
  for (; bytes < kMegabytes * 1e6; ++burst) {
    const auto cpu = static_cast<Cpu>(burst % kCpus);
    const int64_t turn = burst / kCpus % 2;
    const TracedTask running = task(2 * cpu + turn);
    KernelEvent event{.context = KernelEvent::Context::kTask,
                      .state = KernelEvent::State::kAsleep,
                      .time = Time(burst * 10'000),
                      .cpu = cpu,
                      .target = cpu,
                      .current = running.tid,
                      .task = task(2 * cpu + 1 - turn)};
    for (const Kind kind : {Kind::kWaking, Kind::kWakeup, Kind::kSwitch}) {
      if (kind == Kind::kSwitch) event.second = std::exchange(event.task, running);
      event.kind = kind;
      event.time += Duration(1000);
      writer.Write(event);
    }
  }
  return burst;
}

}  // namespace

bool BenchTraceReader() {
  const std::string path =
      std::filesystem::temp_directory_path() / absl::StrCat("plugsched-", getpid(), ".trace");
  const int64_t bursts = WriteTrace(path);
  std::vector<Row> rows{{"kept", "bursts", "MB/s", "peak MB"}};
  for (const std::string tree : {"", "worker/0"}) {
    const std::optional<Cost> cost =
        CostOf([&] { return ReadWorkloadFile(path, {tree}).ok(); }, kReadings);
    if (!cost) break;
    rows.push_back({tree.empty() ? "all tasks" : "one task",
                    absl::StrCat(tree.empty() ? bursts : bursts / kCpus / 2),
                    absl::StrFormat("%.0f", kMegabytes / cost->seconds),
                    absl::StrFormat("%.0f", cost->megabytes)});
  }
  std::filesystem::remove(path);
  std::cout << "Reading 1 GB of ftrace text. Target: 100 MB/s\n\n" << Columns(rows, "<>");
  return rows.size() == 3;
}

}  // namespace plugsched
