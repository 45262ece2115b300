// Makes up the text of a trace, with times in microseconds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "framework/input/workload_reader.h"
#include "framework/report/imported_workload.h"
#include "framework/sim/simulator.h"
#include "tests/support/scratch_file.h"
#include "tests/support/simulate.h"

namespace plugsched {

class Story {
 public:
  // Task N is called names[N - 1]; 0 is the idle task.
  explicit Story(std::vector<std::string> names, bool flags = true)
      : names_(std::move(names)), flags_(flags) {
    names_.insert(names_.begin(), "swapper");
  }

  Story& At(int64_t microseconds, Cpu cpu = 0) {
    time_ = microseconds;
    cpu_ = cpu;
    return *this;
  }
  Story& Switch(const std::string& state, int next, int priority = 120) {
    const int previous = current_[cpu_];
    Line("sched_switch", absl::StrFormat("prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> "
                                         "next_comm=%s next_pid=%d next_prio=%d",
                                         names_[previous], previous, priorities_[previous], state,
                                         names_[next], next, priority));
    current_[cpu_] = next;
    priorities_[next] = priority;
    return *this;
  }
  Story& Wake(int task, char context = '.') {
    return Line("sched_waking",
                absl::StrFormat("comm=%s pid=%d prio=120 target_cpu=000", names_[task], task),
                context);
  }
  Story& Fork(int child) {
    return Line("sched_process_fork",
                absl::StrFormat("comm=%s pid=%d child_comm=%s child_pid=%d", names_[current_[cpu_]],
                                current_[cpu_], names_[child], child));
  }
  Story& Exit() {
    return Line("sched_process_exit",
                absl::StrFormat("comm=%s pid=%d prio=120", names_[current_[cpu_]], current_[cpu_]));
  }
  // The running task returns from the system call in which it slept.
  Story& Return(const std::string& fields) { return Line("wait_end", fields); }
  Story& Kill(int task) {
    return Line("task_kill", absl::StrFormat("comm=%s pid=%d", names_[task], task));
  }
  Story& Unseen(int task) {
    current_[cpu_] = task;
    return *this;
  }
  Story& Raw(const std::string& line) {
    text += line + "\n";
    return *this;
  }

  Workload Read(const TraceOptions& options = {}) const {
    return Ok(ReadWorkloadFile(ScratchFile(text).path(), options));
  }
  std::string Imported(const TraceOptions& options = {}) const {
    return ImportedWorkloadToml(Read(options));
  }

  std::string text;

 private:
  Story& Line(const char* event, const std::string& fields, char context = '.') {
    return Raw(absl::StrFormat("%16s-%-5d [%03d] %s %d.%06d: %s: %s", names_[current_[cpu_]],
                               current_[cpu_], cpu_,
                               flags_ ? absl::StrFormat("d.%c2.", context) : "",
                               100 + time_ / 1'000'000, time_ % 1'000'000, event, fields));
  }

  std::vector<std::string> names_;
  bool flags_;
  int64_t time_ = 0;
  Cpu cpu_ = 0;
  std::map<Cpu, int> current_;
  std::map<int, int> priorities_;
};

inline RunResult Replayed(const Workload& workload, const std::string& plugin = "round_robin") {
  const RunResult result = Ok(Simulate(workload, Ok(FindPlugin(plugin))));
  CheckIdentities(result);
  CHECK(result.findings.empty());
  return result;
}

inline int64_t CountOf(const Workload& workload, const std::string& kind) {
  for (const Caveat& caveat : workload.fidelity.value_or(Fidelity()).caveats) {
    if (caveat.kind == kind) return caveat.count;
  }
  return 0;
}

}  // namespace plugsched
