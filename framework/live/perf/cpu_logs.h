// Keeps the raw records of every CPU in temporary files during a recording, and reads them back in
// order of time afterwards.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/live/perf/detail_governor.h"
#include "framework/live/perf/perf_ring.h"

namespace plugsched {

class CpuLogs {
 public:
  // Starts to record the decoder's tracepoints on each CPU that is on line.
  static absl::StatusOr<CpuLogs> Start(const EventDecoder& decoder);

  // Each descriptor is readable when its CPU has gathered many records.
  std::vector<int> Descriptors() const;

  // Moves the new records to the files, and shows those of each CPU to `inspect`.
  absl::Status Save(const EventDecoder& decoder,
                    const std::function<void(std::string_view)>& inspect);

  // The number of switches that were recorded without detail, because their CPU was busy.
  int64_t BriefSwitches() const;

  // Closes the tracepoints. The saved records can still be read.
  void Stop() { rings_.clear(); }

  // Visits the saved samples, forks and counts of lost records from `start` to `end`.
  void ForEach(Time start, Time end,
               const std::function<void(const PerfRecord&, Cpu)>& visit) const;

 private:
  struct Log {
    Cpu cpu = 0;
    Descriptor file;
    DetailGovernor governor;
  };

  std::vector<PerfRing> rings_;
  std::vector<Log> logs_;  // indexed like rings_
  std::string bytes_;
};

}  // namespace plugsched
