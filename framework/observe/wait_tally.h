// Adds up what happened during one wait, or many.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "framework/observe/explanation.h"

namespace plugsched {

// Plugins' reasons, weighted by time. Those that differ only in their numbers count as one.
class Reasons {
 public:
  void Add(const std::string& reason, Duration weight);
  void Merge(const Reasons& other);

  // The `most` that weigh most, in the order in which they came, but none lighter than `least`.
  std::vector<std::string> Chief(size_t most, Duration least = {}) const;

 private:
  struct Entry {
    std::string shape;
    std::string text;  // of its weightiest instance
    Duration best{};
    Duration weight{};
  };

  void AddEntry(const Entry& entry);

  std::vector<Entry> entries_;
};

// The time that one task spent in some part, by its PR and by the plugin's word on it.
struct Standing {
  void Add(int priority, const std::string& reason, Duration length);
  void Merge(const Standing& other);
  int UsualPriority() const;

  Duration time{};
  std::map<int, Duration> priorities;
  Reasons reasons;
};

struct WaitTally {
  void Merge(const WaitTally& other);

  Wait wait;  // but for its priority, rivals and reasons
  Standing own;
  std::map<std::pair<Cpu, TaskId>, Standing> rivals;
};

}  // namespace plugsched
