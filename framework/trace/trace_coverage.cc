#include "framework/trace/trace_coverage.h"

#include <algorithm>

#include "framework/model/text.h"

namespace plugsched {

void TraceCoverage::Add(const KernelEvent& event) {
  if (event.cpu >= std::ssize(running_)) running_.resize(event.cpu + 1);
  const Tid running = running_[event.cpu].value_or(kUnknownTid);
  const bool is_switch = event.kind == KernelEvent::Kind::kSwitch;
  running_[event.cpu] = is_switch ? event.second.tid : running;
  if (!is_switch) return;
  ++switches_;
  if (running != kUnknownTid && running != event.task.tid) ++gaps_;
}

void TraceCoverage::Conclude(Duration length, TraceNotes& notes) const {
  if (notes.machine.cpus == 0) CountSilentCpus(length, notes);
  // perf records a chosen process only while it runs, so it misses the switches to that process.
  constexpr int64_t kFewestGaps = 3;
  if (notes.lost_events == 0 && gaps_ >= kFewestGaps && 4 * gaps_ > switches_) {
    notes.caveats.push_back({"one_process", gaps_,
                             "many context switches are missing, as when only some processes are "
                             "recorded; record all CPUs (perf's -a)",
                             true});
  }
}

// Even an idle CPU runs some kernel thread now and then. So a CPU that stays silent through a long
// and complete trace was off line, or was isolated, which for the traced tasks is the same.
void TraceCoverage::CountSilentCpus(Duration length, TraceNotes& notes) const {
  constexpr Duration kLongSilence = std::chrono::seconds(1);
  const int64_t active =
      std::ssize(running_) - std::count(running_.begin(), running_.end(), std::nullopt);
  const int64_t silent = notes.configured_cpus - active;
  const bool offline = silent > 0 && length >= kLongSilence && gaps_ == 0;
  notes.machine.cpus = offline ? static_cast<int>(active) : notes.configured_cpus;
  if (silent <= 0) return;
  notes.caveats.push_back(
      {"silent_cpus", silent,
       absl::StrCat(Counted(silent, "CPU"), " with no events assumed to be ",
                    offline ? "off line" : "idle, not off line", " (--cpus sets the count)")});
}

}  // namespace plugsched
