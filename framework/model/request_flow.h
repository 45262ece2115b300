// Follows requests as they travel with the items of pipes, the posts of semaphores, and forks. The
// simulator and the live player both use it, and docs/requests.md gives its rules.
//
// Each item or child gets its own copy of a request. A copy is *pending* until it is ended or
// passed on. A task keeps a copy that it has passed on until it takes new work, because it may pass
// the request to further tasks, or end it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "framework/model/event.h"
#include "framework/model/request_routes.h"

namespace plugsched {

inline constexpr int64_t kMaxOpenRequests = 4'000'000;

class RequestFlow {
 public:
  struct Holder {
    TaskId id = TaskId::kNone;
    int spec = 0;                      // an index in workload.tasks
    std::span<const Step> next_steps;  // those after its current step in its program
  };

  RequestFlow(const Workload& workload, std::function<Time()> clock,
              std::function<void(const RequestEvent&)> report);

  // `due` is when the request arrived, which a live host learns a little late.
  void Arrive(int kind, int pipe, Time due);
  void Begin(Holder task, int kind);
  void End(Holder task, int kind);

  // `step` is a write or a post. It has sent `done` items before, and now sends `count` more.
  void Send(Holder task, const Step& step, int64_t done, int64_t count);

  // `step` is a read or a take, which now receives `count` items.
  void Receive(Holder task, const Step& step, int64_t count, bool was_blocked);

  void Fork(Holder parent, Holder child);
  void Exit(Holder task);

  // Whether there are more unfinished requests, or more queued copies, than kMaxOpenRequests.
  bool IsOverLimit() const { return std::max(open_, queued_) > kMaxOpenRequests; }

 private:
  struct Request {
    int64_t number = 0;
    int64_t pending = 0;  // how many of its copies are
    Time last_end = kNever;
    TaskId last_ender = TaskId::kNone;
    int kind = 0;
  };

  struct HeldCopy {
    std::shared_ptr<Request> request;
    RequestRoutes::Trail trail{};
    bool is_passed_on = false;
  };

  struct Hand {
    std::vector<HeldCopy> copies;
    bool any_passed_on = false;
  };

  // The copies of one request that travel with consecutive items, from `first` up to `end`.
  struct QueuedCopies {
    std::shared_ptr<Request> request;
    int64_t first = 0;
    int64_t end = 0;
    Time sent{};
    TaskId sender = TaskId::kNone;
    RequestRoutes::Trail trail{};
  };

  // A pipe or a semaphore. Its items are numbered in order, whether or not they carry a request.
  struct Queue {
    int64_t sent = 0;
    int64_t received = 0;
    std::unique_ptr<std::deque<QueuedCopies>> copies;  // null until it has carried a request
  };

  std::shared_ptr<Request> NewRequest(Holder task, int kind, Time now);
  Hand& HandOf(Holder task);
  const std::string& NameOf(const Step& step) const;
  bool EndsWithoutWaiting(Holder task, int kind) const;
  void Enqueue(Queue& queue, QueuedCopies copies, const std::string& name);
  void Hold(Holder task, const std::shared_ptr<Request>& request, RequestRoutes::Trail trail);
  static void MarkPassedOn(Hand& hand, HeldCopy& copy);

  // Lets go of the task's copies for which `matches` holds.
  void Drop(Hand& hand, const std::function<bool(const HeldCopy&)>& matches);

  // Call this just before a copy's pointer to its request is destroyed.
  void Release(const std::shared_ptr<Request>& request);
  void Report(const Request& request, RequestEvent event) const;

  const Workload& workload_;
  std::function<Time()> clock_;
  std::function<void(const RequestEvent&)> report_;
  RequestRoutes routes_;
  std::vector<Queue> queues_;  // as RequestRoutes numbers them
  std::vector<Hand> hands_;    // by task
  int64_t begun_ = 0;
  int64_t open_ = 0;  // includes the requests that were lost without an end
  int64_t queued_ = 0;
};

}  // namespace plugsched
