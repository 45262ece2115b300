#include "schedulers/linux26/run_queue.h"

namespace plugsched::linux26 {
namespace {

std::string DescribeLists(const RunQueue::Lists& lists) {
  constexpr int kMaxTasksShown = 16;
  std::string text;
  int shown = 0;
  for (int level = 0; level < kLevels; ++level) {
    for (const Task& task : lists[level]) {
      if (shown == kMaxTasksShown) return sdk::Text(text, " and ", lists.size() - shown, " more");
      text += sdk::Text(" ", task.name(), ":", level);
      ++shown;
    }
  }
  return text;
}

}  // namespace

void RunQueue::Promote(int floor) {
  Lists& active = arrays_[active_];
  if (floor != floor_) {
    // The count says where a task is only while the floor stays the same.
    for (int level = 0; level < kLevels; ++level) {
      for (Task& task : active[level]) Label(task, level);
    }
    floor_ = floor;
  }
  for (int level = active.FirstLevel(floor + 1);
       level != sdk::kNoLevel && level <= kWorstPromotedLevel;
       level = active.FirstLevel(level + 1)) {
    active.MoveLevel(level, level - 1);
  }
  ++promotions_;
}

std::string RunQueue::Describe() const {
  const Lists& expired = lists(Set::kExpired);
  return DescribeLists(lists(Set::kActive)) +
         (expired.empty() ? "" : " | expired" + DescribeLists(expired));
}

}  // namespace plugsched::linux26
