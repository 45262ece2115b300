// Records a run's timeline for the HTML report.
#pragma once

#include <cstddef>
#include <map>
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
  // At each of these times, so many more changes may be kept exactly. An exact stretch ends when
  // they are used up. If this is empty, the page's whole limit is allowed from the start.
  std::map<Time, size_t> allowances;
  bool with_reasons = false;
};

// Chooses the options for a run whose `result` is known from an earlier pass, on a page that shows
// `runs` runs. If the run is too long to keep exactly, an exact stretch begins just before each of
// the first few times `of_interest`.
TimelineOptions TimelineOptionsFor(const RunResult& result, size_t runs,
                                   std::vector<Time> of_interest);

// The observer that builds a Timeline. It doubles the length of the slots as the run grows.
class TimelineRecorder final : public Observer {
 public:
  TimelineRecorder(const Topology& topology, TimelineOptions options);

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsEveryLoan() const override { return false; }
  bool WantsReasons() const override { return options_.with_reasons; }
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  Timeline Finish(Time end);

 private:
  struct TaskState {
    Time counted_until{};    // how much of its time is in the slots
    Time woken_at = kNever;  // kNever unless it is waiting after a wake-up
    bool switching = false;  // a CPU is switching to it
    std::string reason;      // the plugin's latest since it last slept, if the task is followed
  };

  void Apply(const Event& event, std::string_view text = {});
  void FinishSwitches(Time now);
  void Advance(Time from, Time until, Inspector& inspector);
  void CountLatency(TaskId task, Time now);
  void AddToSlots(TaskId id, Time until);
  void WidenSlots(Time until);
  void TakeAllowances(Time until);
  void BeginStretch(Time from);
  void AddReason(TaskId id, Time now);
  void AddChange(std::vector<Timeline::Change> Timeline::Stretch::* list, Timeline::Change change);

  TimelineOptions options_;
  History history_;
  PriorityPoller priorities_;
  Timeline timeline_;
  std::vector<TaskState> tasks_;
  std::multimap<Time, Event> switches_;  // each dispatch is held back until its switch ends
  std::set<TaskId> to_explain_;          // the followed tasks that had an event at this instant
  std::map<std::string, int> reason_indexes_;
  size_t changes_left_ = 0;
  size_t reason_bytes_left_ = 0;
};

}  // namespace plugsched
