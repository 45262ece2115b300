// Walks through the steps of a task's program, following its loops and repeats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "framework/model/workload.h"

namespace plugsched {

// A task's position in its program. To look ahead without moving the task, copy the cursor.
class Cursor {
 public:
  explicit Cursor(const TaskSpec& spec) : spec_(&spec) {}

  // How many times the task has been through its whole program.
  int64_t passes() const { return passes_; }

  // The steps that the task may yet perform. Inside a loop, these are all the steps of the program.
  std::span<const Step> Remaining() const {
    const bool repeats = spec_->repeat == kForever || passes_ + 1 < spec_->repeat ||
                         std::ranges::any_of(passes_left_, [](int64_t left) { return left != 1; });
    return {repeats ? spec_->steps.data() : next_, end_};
  }

  // Returns the next step other than a loop marker, and moves past that step. Returns null at the
  // end of the program.
  const Step* Next() {
    while (true) {
      if (next_ == end_) {
        if (passes_ == spec_->repeat || spec_->steps.empty()) return nullptr;
        if (++passes_ == spec_->repeat) return nullptr;
        next_ = spec_->steps.data();
      }
      const Step& step = *next_++;
      if (step.action < Action::kLoop) return &step;
      if (step.action == Action::kLoop) {
        passes_left_.push_back(step.number);
      } else if (passes_left_.back() != 1) {
        if (passes_left_.back() != kForever) --passes_left_.back();
        next_ = &spec_->steps[step.object] + 1;
      } else {
        passes_left_.pop_back();
      }
    }
  }

 private:
  const TaskSpec* spec_;
  const Step* end_ = spec_->steps.data() + spec_->steps.size();
  const Step* next_ = spec_->repeat != 0 ? spec_->steps.data() : end_;
  int64_t passes_ = 0;
  absl::InlinedVector<int64_t, 2> passes_left_;  // for each enclosing loop, outermost first
};

}  // namespace plugsched
