// Records a run's timeline for the HTML report.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/priority_poller.h"
#include "framework/observe/timeline.h"

namespace plugsched {

// Which parts of a run to record in detail.
struct TimelineOptions {
  std::set<std::string> followed;  // the tasks that get a lane; if empty, the first few hundred
  Time exact_from{};               // where the exact stretch begins
  size_t max_changes = 0;  // the exact stretch ends after this many; 0 means the page's limit
};

// Chooses the options for a run whose `result` is known from an earlier pass, on a page that shows
// `runs` runs. If the run is too long to keep exactly, the exact stretch begins just before
// `of_interest`.
TimelineOptions TimelineOptionsFor(const RunResult& result, size_t runs, Time of_interest);

// The observer that builds a Timeline. It doubles the length of the slots as the run grows.
class TimelineRecorder final : public Observer {
 public:
  TimelineRecorder(const Topology& topology, TimelineOptions options);

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  Timeline Finish(Time end);

 private:
  void AddToSlots(TaskId id, Time until);
  void WidenSlots(Time until);
  void BeginExact();
  void AddChange(std::vector<Timeline::Change>& changes, Timeline::Change change);

  TimelineOptions options_;
  History history_;
  PriorityPoller priorities_;
  Timeline timeline_;
  std::vector<Time> counted_until_;  // for each task, how much of its time is in the slots
  std::vector<bool> woken_;          // for each task, whether it is waiting after a wake-up
  bool exact_ = false;
};

}  // namespace plugsched
