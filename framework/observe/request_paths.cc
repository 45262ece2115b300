#include "framework/observe/request_paths.h"

#include <algorithm>

namespace plugsched {

RequestPaths::RequestPaths(const std::vector<SlowRequest>& requests) {
  for (const SlowRequest& request : requests) trails_[request.number];
}

// A parent that waits for its children is held up by them, so the path goes through the child that
// wakes the parent, even if that child does not end the request.
void RequestPaths::OnEvent(const Event& event, std::string_view /*text*/) {
  if (event.kind == EventKind::kCreated) tasks_.push_back({event.view->name});
  TaskState& task = tasks_[IndexOf(event.task)];
  if (event.kind == EventKind::kBlocked) task.awaits_children = event.value == PS_SLEEP_CHILD;
  if (event.kind == EventKind::kRunnable) task.woken_at = event.time;
  const bool is_join = event.kind == EventKind::kRunnable && task.awaits_children;
  if (event.kind != EventKind::kCreated && !is_join) return;
  for (Trail* trail : open_) {
    if (!trail->visited.contains(event.other)) continue;
    trail->hops.push_back({event.task, event.time, event.other, event.time});
    if (!is_join) trail->visited.insert(event.task);
  }
}

void RequestPaths::OnRequest(const RequestEvent& event) {
  const auto found = trails_.find(event.request);
  if (found == trails_.end()) return;
  Trail& trail = found->second;
  switch (event.kind) {
    case RequestEvent::Kind::kBegun:
      open_.insert(&trail);
      trail.hops.push_back({event.task, event.time, TaskId::kNone, event.time});
      break;
    case RequestEvent::Kind::kSent:
      trail.hops.push_back({TaskId::kNone, event.time, event.task, event.time, event.queue});
      break;
    case RequestEvent::Kind::kTaken: {
      // A reader takes its item only when it runs, but it was free for the item once it was woken.
      const Time time = event.was_blocked
                            ? std::max(event.since, tasks_[IndexOf(event.task)].woken_at)
                            : event.time;
      trail.hops.push_back({event.task, time, event.sender, event.since, event.queue});
      break;
    }
    case RequestEvent::Kind::kEnded: trail.ender = event.task; return;
    case RequestEvent::Kind::kClosed: open_.erase(&trail); return;
  }
  if (event.task != TaskId::kNone) trail.visited.insert(event.task);
  trail.last_move = trail.hops.size() - 1;
}

// The walk goes backwards from the end, and in each task it follows the copy that came last.
std::vector<RequestLeg> RequestPaths::LegsOf(const SlowRequest& request) const {
  const Trail& trail = trails_.at(request.number);
  std::vector<RequestLeg> legs;
  if (trail.hops.empty()) return legs;
  Time until = request.start + request.length;
  TaskId task = request.finished ? trail.ender : trail.hops[trail.last_move].task;
  const bool is_queued = task == TaskId::kNone;
  for (size_t index = is_queued ? trail.last_move + 1 : trail.hops.size(); index-- > 0;) {
    const Hop& hop = trail.hops[index];
    if (hop.task != task || hop.time > until) continue;
    const Time from = task == TaskId::kNone ? until : hop.time;
    legs.push_back({task == TaskId::kNone ? "" : tasks_[IndexOf(task)].name,
                    hop.queue != nullptr ? *hop.queue : "",
                    from,
                    until,
                    {from - hop.sent}});
    if (hop.sender == TaskId::kNone) break;
    task = hop.sender;
    until = hop.sent;
  }
  std::ranges::reverse(legs);
  return legs;
}

}  // namespace plugsched
