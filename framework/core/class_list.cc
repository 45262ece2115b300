#include "framework/core/class_list.h"

#include <algorithm>

#include "framework/core/deadline_class.h"
#include "framework/core/idle_class.h"
#include "framework/core/realtime_class.h"

namespace plugsched {

ClassList::ClassList(Core& core, bool deadline_hrtick) {
  // The classes, from the highest priority to the lowest.
  classes_.push_back(std::make_unique<DeadlineClass>(core, deadline_hrtick));
  classes_.push_back(std::make_unique<RealtimeClass>(core));
  classes_.push_back(nullptr);  // the plugin
  classes_.push_back(std::make_unique<IdleClass>(core));

  plugin_index_ =
      static_cast<int>(std::find(classes_.begin(), classes_.end(), nullptr) - classes_.begin());
  for (int index = 0; index < std::ssize(classes_); ++index) {
    if (index == plugin_index_) continue;
    classes_[index]->position_ = static_cast<TaskClass>(index - plugin_index_);
  }
}

TaskClass ClassList::ClassFor(Policy policy, int realtime_priority) const {
  for (const auto& listed : classes_) {
    if (listed != nullptr && listed->Claims(policy, realtime_priority)) return listed->position();
  }
  return TaskClass::kPlugin;
}

}  // namespace plugsched
