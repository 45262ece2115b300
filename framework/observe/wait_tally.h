// The running totals from which Explainer summarises one wait, or many waits together.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "framework/observe/explanation.h"

namespace plugsched {

// A plugin's reasons, each weighted by the time for which it applied. Reasons that differ only in
// their numbers count as the same reason.
class Reasons {
 public:
  void Add(const std::string& reason, Duration weight);
  void Merge(const Reasons& other);

  // Returns up to `count` of the heaviest reasons, in the order in which they were first added.
  // Except for the heaviest of all, reasons that weigh less than `least` are left out.
  std::vector<std::string> Heaviest(size_t count, Duration least = {}) const;

 private:
  struct Entry {
    std::string shape;  // the reason without its numbers
    std::string text;   // the heaviest single reason of that shape
    Duration best{};    // the weight of `text`
    Duration weight{};  // the total weight of the shape
  };

  void AddEntry(const Entry& entry);

  std::vector<Entry> entries_;
};

// The time that one task spent waiting or running, divided up by its PR and by the plugin's reason.
struct TimeTally {
  void Add(int priority, const std::string& reason, Duration length);
  void Merge(const TimeTally& other);
  int UsualPriority() const;

  Duration time{};
  std::map<int, Duration> priorities;
  Reasons reasons;
};

// The totals of a wait: those of the waiting task, and those of each rival on each CPU.
struct WaitTally {
  void Merge(const WaitTally& other);

  Wait wait;  // complete except for its priority, rivals and reasons
  TimeTally own;
  std::map<std::pair<Cpu, TaskId>, TimeTally> rivals;
  TaskId queued = TaskId::kNone;  // the task that waited, if it waited for a CPU
};

}  // namespace plugsched
