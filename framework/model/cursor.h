// A task's place in its program. Copy it to look ahead.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "framework/model/workload.h"

namespace plugsched {

class Cursor {
 public:
  explicit Cursor(const TaskSpec& spec) : spec_(&spec) {}

  // Finished passes through the whole program.
  int64_t passes() const { return passes_; }

  // Moves past the next step that does something, and returns it; or null at the end.
  const Step* Next() {
    const std::vector<Step>& steps = spec_->steps;
    while (passes_ != spec_->repeat && !steps.empty()) {
      if (next_ == steps.size()) {
        ++passes_;
        next_ = 0;
        continue;
      }
      const Step& step = steps[next_++];
      if (step.action == Action::kLoop) {
        passes_left_.push_back(step.number);
      } else if (step.action != Action::kEndLoop) {
        return &step;
      } else if (passes_left_.back() != 1) {
        if (passes_left_.back() != kForever) --passes_left_.back();
        next_ = step.object + 1;
      } else {
        passes_left_.pop_back();
      }
    }
    return nullptr;
  }

 private:
  const TaskSpec* spec_;
  size_t next_ = 0;
  int64_t passes_ = 0;
  absl::InlinedVector<int64_t, 2> passes_left_;  // of each loop that it is in, outermost first
};

}  // namespace plugsched
