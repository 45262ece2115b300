// The list of the core's scheduling classes, in the order in which the core asks them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "framework/core/scheduling_class.h"

namespace plugsched {

// Owns one object of each scheduling class. The core reaches the classes only through this list.
class ClassList {
 public:
  using Classes = std::span<const std::unique_ptr<SchedulingClass>>;

  ClassList(Core& core, bool deadline_hrtick);

  Classes ahead_of_plugin() const { return Classes(classes_).first(plugin_index_); }
  Classes behind_plugin() const { return Classes(classes_).subspan(plugin_index_ + 1); }

  // `position` must not be TaskClass::kPlugin.
  SchedulingClass& operator[](TaskClass position) const {
    return *classes_[plugin_index_ + static_cast<int>(position)];
  }

  // Returns the first class that claims such a task, or kPlugin if no class does.
  TaskClass ClassFor(Policy policy, int realtime_priority) const;

 private:
  std::vector<std::unique_ptr<SchedulingClass>> classes_;  // null at plugin_index_
  int plugin_index_ = 0;
};

}  // namespace plugsched
