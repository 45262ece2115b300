// Watches a run, and makes its timeline.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/priority_watch.h"
#include "framework/observe/timeline.h"

namespace plugsched {

struct TimelineOptions {
  std::set<std::string> followed;  // with none, the first few hundred tasks
  Time exact_from{};
  size_t most_changes = 0;
};

// For one of `runs` runs on a page, whose `result` is known already. If it is too long to keep
// whole, the exact stretch begins just before `of_interest`.
TimelineOptions TimelineOptionsFor(const RunResult& result, size_t runs, Time of_interest);

class TimelineRecorder final : public Observer {
 public:
  TimelineRecorder(const Topology& topology, TimelineOptions options);

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  Timeline Finish(Time end);

 private:
  void Book(TaskId id, Time until);
  void Widen(Time until);
  void BeginExact();
  void Keep(std::vector<Timeline::Change>& changes, Timeline::Change change);

  TimelineOptions options_;
  History history_;
  PriorityWatch priorities_;
  Timeline timeline_;
  std::vector<Time> booked_;  // for each task, up to when
  std::vector<bool> woken_;
  bool exact_ = false;
};

}  // namespace plugsched
