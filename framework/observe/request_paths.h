// Reconstructs the critical paths of some requests: the chain of tasks and queues that decided when
// each of them ended.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "framework/model/event.h"
#include "framework/observe/slow_request.h"

namespace plugsched {

class RequestPaths final : public Observer {
 public:
  explicit RequestPaths(const std::vector<SlowRequest>& requests);

  void OnEvent(const Event& event, std::string_view text) override;
  void OnRequest(const RequestEvent& event) override;

  // Gives the request's legs in order of time. Of their `spent`, only `queued` is filled in.
  std::vector<RequestLeg> LegsOf(const SlowRequest& request) const;

 private:
  // The request gets to `task` at `time`. It left `sender` at `sent`.
  struct Hop {
    TaskId task;  // kNone for a copy that is put in a queue
    Time time;
    TaskId sender;
    Time sent;
    const std::string* queue = nullptr;
  };

  struct Trail {
    std::vector<Hop> hops;
    std::set<TaskId> visited;
    size_t last_move = 0;  // the last hop that a copy of the request made
    TaskId ender = TaskId::kNone;
  };

  struct TaskState {
    std::string name;
    Time woken_at{};
    bool awaits_children = false;
  };

  std::vector<TaskState> tasks_;
  std::map<int64_t, Trail> trails_;  // by the request's number
  std::set<Trail*> open_;
};

}  // namespace plugsched
