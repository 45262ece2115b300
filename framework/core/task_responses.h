// Measures the response times of tasks. Each runs from a wake-up until the task next blocks or
// exits.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "framework/model/event.h"
#include "framework/model/result.h"

namespace plugsched {

// This is an observer, rather than a part of each task's account, so that other runs do not pay for
// it.
class TaskResponses final : public Observer {
 public:
  // `listeners` hear of each response time that begins at `warmup` or later.
  TaskResponses(Duration warmup, std::vector<Observer*> listeners)
      : warmup_(warmup), listeners_(std::move(listeners)) {}

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsEveryLoan() const override { return false; }

  // Fills in result.task_responses. The tasks may be in any order, but their names must differ.
  void Finish(RunResult& result);

 private:
  struct State {
    std::string name;
    Time woken_at = kNever;
    bool is_new = true;
    bool is_running = false;
    ResponseTimes times;
  };

  void Record(State& task, Time now, bool finished);

  Duration warmup_;
  std::vector<Observer*> listeners_;
  std::vector<State> tasks_;  // by id
};

}  // namespace plugsched
