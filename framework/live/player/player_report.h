// The results of a played workload that only the player knows, whichever scheduler ran it: the
// tasks' loops and periods, the requests, and why the run ended.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "framework/core/request_ledger.h"
#include "framework/core/task_responses.h"
#include "framework/live/player/player_state.h"

namespace plugsched {

// Reads the player's messages and shared memory, from outside the player's process.
class PlayerReport {
 public:
  PlayerReport(const Workload& workload, const PlayerState& state)
      : workload_(workload), state_(state) {}

  // Call this first, with the run's observers. It may add one of its own.
  void AddObservers(std::vector<Observer*>& observers);

  // Call this for each task, in order of id.
  void AddTask(int slot) { slots_.push_back(slot); }
  int task_count() const { return static_cast<int>(slots_.size()); }
  const TaskSlot& SlotOf(TaskId task) const { return state_[slots_[IndexOf(task)]]; }
  int GroupOf(int spec) const { return groups_[spec]; }

  // Waits for a message, and takes note of it. Returns nothing if none could be read.
  std::optional<PlayerMessage> Receive();
  bool has_ended() const { return ending_.has_value(); }

  // Completes a result whose tasks are in order of id, and sorts them as the workload does.
  void Finish(RunResult& result);

 private:
  void ReadRequestEvents(Time end);
  void NoteEnding(RunResult& result) const;

  const Workload& workload_;
  const PlayerState& state_;
  const std::vector<int> groups_ = workload_.GroupNumbers();
  std::unique_ptr<RequestLedger> requests_;
  std::unique_ptr<TaskResponses> task_responses_;
  std::vector<int> slots_;  // by task
  std::optional<PlayerMessage::Kind> ending_;
};

}  // namespace plugsched
