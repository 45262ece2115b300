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

  const TaskSpec& spec() const { return *spec_; }

  // How many times the task has been through its whole program.
  int64_t passes() const { return passes_; }

  // How many times it has been through its innermost loop, or else through its whole program.
  int64_t innermost_passes() const { return loops_.empty() ? passes_ : loops_.back().done; }

  // The steps that the task may yet perform. Inside a loop, these are all the steps of the program.
  std::span<const Step> Remaining() const {
    const bool repeats = spec_->repeat == kForever || passes_ + 1 < spec_->repeat ||
                         !std::ranges::all_of(loops_, &Loop::IsInLastPass);
    return {repeats ? spec_->steps.data() : next_, end_};
  }

  // The steps that come later in the text of the program.
  std::span<const Step> Following() const { return {next_, end_}; }

  // Returns the step that Next would, if that takes no work to find, and otherwise null.
  const Step* Peek() const {
    const Step* step = next_ == end_ && spec_->repeat == kForever ? spec_->steps.data() : next_;
    return step != end_ && step->action < Action::kLoop ? step : nullptr;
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
        loops_.push_back({step.number});
      } else if (!loops_.back().IsInLastPass()) {
        ++loops_.back().done;
        next_ = &spec_->steps[step.object] + 1;
      } else {
        loops_.pop_back();
      }
    }
  }

 private:
  struct Loop {
    bool IsInLastPass() const { return done + 1 == passes; }

    int64_t passes = 0;  // or kForever
    int64_t done = 0;
  };

  const TaskSpec* spec_;
  const Step* end_ = spec_->steps.data() + spec_->steps.size();
  const Step* next_ = spec_->repeat != 0 ? spec_->steps.data() : end_;
  int64_t passes_ = 0;
  absl::InlinedVector<Loop, 2> loops_;  // the enclosing loops, outermost first
};

}  // namespace plugsched
