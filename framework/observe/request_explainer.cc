#include "framework/observe/request_explainer.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "framework/model/metric.h"
#include "framework/model/status.h"
#include "framework/observe/explainer.h"
#include "framework/observe/request_paths.h"

namespace plugsched {
namespace {

constexpr size_t kMaxWaits = 100'000;

// Keeps the slowest of the requests that a question is about.
class SlowestRequests final : public Observer {
 public:
  SlowestRequests(const RunResult& result, const RequestQuestion& question)
      : count_(question.count) {
    const Selection selection = TasksNamed(result, question.names);
    for (const RequestResult* request : selection.requests) names_.insert(request->name);
    if (question.percentile)
      longest_ = ResponsesOf(result, selection).All().Percentile(*question.percentile);
  }

  void OnEvent(const Event& /*event*/, std::string_view /*text*/) override {}
  void OnResponse(const Response& response) override {
    if (!response.request || response.length > longest_ || !names_.contains(response.name)) return;
    const auto place =
        std::ranges::upper_bound(slowest_, response.length, std::greater(), &SlowRequest::length);
    if (static_cast<size_t>(place - slowest_.begin()) >= count_) return;
    slowest_.insert(place, {std::string(response.name), *response.request, response.start,
                            response.length, response.finished});
    if (slowest_.size() > count_) slowest_.pop_back();
  }

  std::vector<SlowRequest> Take() { return std::move(slowest_); }

 private:
  size_t count_;
  std::set<std::string_view> names_;
  Duration longest_ = kNever;
  std::vector<SlowRequest> slowest_;
};

Duration Overlap(const RequestLeg& leg, Time from, Time until) {
  return std::max(Duration(0), std::min(leg.until, until) - std::max(leg.from, from));
}

const char* NameOfSleep(int64_t kind) {
  switch (kind) {
    case PS_SLEEP_TIMER: return "timer";
    case PS_SLEEP_DISK: return "disk";
    case PS_SLEEP_PIPE: return "pipe";
    case PS_SLEEP_SOCKET: return "socket";
    case PS_SLEEP_LOCK: return "lock";
    case PS_SLEEP_CHILD: return "child";
    default: return "other";
  }
}

// Divides the time of each leg by what its task was doing.
class LegTimer final : public Observer {
 public:
  explicit LegTimer(std::vector<SlowRequest>& requests) {
    for (SlowRequest& request : requests) {
      for (RequestLeg& leg : request.legs) {
        if (!leg.task.empty()) tasks_[leg.task].legs.push_back(&leg);
      }
    }
  }

  std::vector<std::string> TaskNames() const {
    std::vector<std::string> names;
    names.reserve(tasks_.size());
    for (const auto& entry : tasks_) names.push_back(entry.first);
    return names;
  }

  bool IsOnALeg(const Wait& wait) const {
    const auto task = tasks_.find(wait.task);
    return task != tasks_.end() &&
           std::ranges::any_of(task->second.legs, [&](const RequestLeg* leg) {
             return Overlap(*leg, wait.start, wait.start + wait.length) > Duration(0);
           });
  }

  void OnEvent(const Event& event, std::string_view text) override {
    const auto found = tasks_.find(event.view->name);
    if (found == tasks_.end()) return;
    Task& task = found->second;
    Charge(task, event.time);
    switch (event.kind) {
      case EventKind::kRunnable:
      case EventKind::kPreempted:
        task.sleep = nullptr;
        task.runs_from = kNever;
        break;
      case EventKind::kDispatched:
      case EventKind::kResumed: task.runs_from = event.time + Duration(event.value); break;
      case EventKind::kBlocked: task.sleep = NameOfSleep(event.value); break;
      case EventKind::kExited: task.sleep = "task that has exited"; break;
      case EventKind::kThrottled: task.throttle = text; break;
      case EventKind::kUnthrottled: task.throttle.clear(); break;
      default: break;
    }
    if (task.sleep != nullptr) task.throttle.clear();
  }

  void Finish(Time end) {
    for (auto& entry : tasks_) Charge(entry.second, end);
  }

 private:
  struct Task {
    std::vector<RequestLeg*> legs;
    Time since{};
    const char* sleep = nullptr;  // null unless the task is blocked
    Time runs_from = kNever;      // kNever unless it has a CPU
    std::string throttle;         // the reason, while the task is throttled
  };

  // A throttled task also keeps the requests that it has yet to take in their queue.
  static void ChargeThrottle(RequestLeg& leg, const std::string& reason, Time from, Time until) {
    const Duration held = Overlap(leg, from, until);
    if (held > Duration(0)) leg.throttles.by_reason[reason] += held;
    const Duration queued = std::min(leg.from, until) - std::max(leg.from - leg.spent.queued, from);
    if (queued > Duration(0)) leg.throttles_while_queued.by_reason[reason] += queued;
  }

  static void Charge(Task& task, Time now) {
    const Time since = std::exchange(task.since, now);
    const Time runs_from = std::clamp(task.runs_from, since, now);
    for (RequestLeg* leg : task.legs) {
      if (!task.throttle.empty()) ChargeThrottle(*leg, task.throttle, since, now);
      if (task.sleep == nullptr) {
        leg->spent.waiting += Overlap(*leg, since, runs_from);
        leg->spent.running += Overlap(*leg, runs_from, now);
      } else if (const Duration time = Overlap(*leg, since, now); time > Duration(0)) {
        leg->spent.blocked += time;
        leg->blocked_on[task.sleep] += time;
      }
    }
  }

  std::map<std::string, Task, std::less<>> tasks_;
};

// A wait may have begun before its leg. Its rivals then count in proportion to the time in
// which the task was not throttled.
void Summarise(const std::vector<Wait>& waits, SlowRequest& request) {
  std::map<std::string, Rival> rivals;
  Duration longest{};
  for (const RequestLeg& leg : request.legs) {
    request.spent.queued += leg.spent.queued;
    request.spent.waiting += leg.spent.waiting;
    request.spent.running += leg.spent.running;
    request.spent.blocked += leg.spent.blocked;
    request.throttles.Merge(leg.throttles);
    request.throttles_while_queued.Merge(leg.throttles_while_queued);
    for (const Wait& wait : waits) {
      const Duration time = Overlap(leg, wait.start, wait.start + wait.length);
      if (time == Duration(0) || wait.task != leg.task) continue;
      if (time > longest) std::tie(longest, request.longest_wait) = std::pair(time, wait);
      const Duration unthrottled = wait.length - wait.throttles.total();
      const Duration on_leg =
          std::min({time, unthrottled, leg.spent.waiting - leg.throttles.total()});
      if (wait.lock || on_leg == Duration(0)) continue;
      for (const Rival& rival : wait.rivals) {
        const auto [entry, is_new] = rivals.try_emplace(rival.name, rival);
        if (is_new) entry->second.time = {};
        entry->second.time += Duration(static_cast<int64_t>(absl::int128(rival.time.count()) *
                                                            on_leg.count() / unthrottled.count()));
      }
    }
  }
  for (const auto& entry : rivals) request.rivals.push_back(entry.second);
  std::ranges::stable_sort(request.rivals, std::greater(), &Rival::time);
}

}  // namespace

absl::StatusOr<std::vector<SlowRequest>> ExplainRequests(
    const Topology& topology, const RunResult& result, const RequestQuestion& question,
    const std::function<absl::Status(const std::vector<Observer*>&)>& repeat) {
  SlowestRequests slowest(result, question);
  PS_RETURN_IF_ERROR(repeat({&slowest}));
  std::vector<SlowRequest> requests = slowest.Take();

  RequestPaths paths(requests);
  PS_RETURN_IF_ERROR(repeat({&paths}));
  for (SlowRequest& request : requests) request.legs = paths.LegsOf(request);

  LegTimer timer(requests);
  Explainer explainer(topology, result, timer.TaskNames(), kMaxWaits);
  explainer.ListOnly([&](const Wait& wait) { return timer.IsOnALeg(wait); });
  PS_RETURN_IF_ERROR(repeat({&timer, &explainer}));
  timer.Finish(result.elapsed);
  const Explanation explanation = explainer.Finish(result.elapsed);
  for (SlowRequest& request : requests) Summarise(explanation.worst, request);
  return requests;
}

}  // namespace plugsched
