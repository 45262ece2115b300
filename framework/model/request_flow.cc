#include "framework/model/request_flow.h"

#include <algorithm>
#include <utility>

namespace plugsched {
namespace {

bool IsOnPipe(const Step& step) {
  return step.action == Action::kWrite || step.action == Action::kRead;
}

}  // namespace

RequestFlow::RequestFlow(const Workload& workload, std::function<Time()> clock,
                         std::function<void(const RequestEvent&)> report)
    : workload_(workload),
      clock_(std::move(clock)),
      report_(std::move(report)),
      routes_(workload),
      queues_(routes_.queue_count()) {}

void RequestFlow::Arrive(int kind, int pipe, Time due) {
  Queue& queue = queues_[routes_.QueueOf({Action::kWrite, pipe})];
  Enqueue(queue, {NewRequest({}, kind, due), queue.sent, queue.sent + 1, due},
          workload_.pipes[pipe].name);
  ++queue.sent;
}

void RequestFlow::Begin(Holder task, int kind) {
  Hand& hand = HandOf(task);
  if (hand.any_passed_on) {
    Drop(hand, [&](const HeldCopy& copy) {
      const int held = copy.request->kind;
      return copy.is_passed_on && (held == kind || !routes_.Ends(task.spec, held));
    });
  }
  Hold(task, NewRequest(task, kind, clock_()), RequestRoutes::Trail::kEmpty);
}

void RequestFlow::End(Holder task, int kind) {
  Hand& hand = HandOf(task);
  for (const HeldCopy& copy : hand.copies) {
    if (copy.request->kind != kind) continue;
    copy.request->last_end = clock_();
    copy.request->last_ender = task.id;
  }
  Drop(hand, [&](const HeldCopy& copy) { return copy.request->kind == kind; });
}

void RequestFlow::Send(Holder task, const Step& step, int64_t done, int64_t count) {
  Queue& queue = queues_[routes_.QueueOf(step)];
  const int64_t first = std::exchange(queue.sent, queue.sent + count);
  Hand& hand = HandOf(task);
  absl::flat_hash_map<int, int64_t> of_kind;
  absl::flat_hash_map<int, int64_t> dealt;
  if (step.number > 1) {
    for (const HeldCopy& copy : hand.copies) ++of_kind[copy.request->kind];
  }
  for (HeldCopy& copy : hand.copies) {
    const int kind = copy.request->kind;
    QueuedCopies copies{copy.request, first, first + count, clock_(), task.id, copy.trail};
    // A batch with one item for each request of a kind is dealt out.
    if (step.number > 1 && of_kind[kind] == step.number) {
      const int64_t item = dealt[kind]++ - done;
      if (item < 0 || item >= count) continue;
      copies.first = first + item;
      copies.end = copies.first + 1;
    }
    // A task that does not wait for an answer must not get the request back with a later one.
    if (EndsWithoutWaiting(task, kind)) copies.trail = routes_.Visit(copy.trail, task.spec);
    if (!routes_.LeadsToEnd(copies.trail, routes_.PlaceOf(step), kind)) continue;
    Enqueue(queue, std::move(copies), NameOf(step));
    MarkPassedOn(hand, copy);
  }
}

void RequestFlow::Receive(Holder task, const Step& step, int64_t count, bool was_blocked) {
  Queue& queue = queues_[routes_.QueueOf(step)];
  queue.received += count;
  if (queue.copies == nullptr) return;
  std::deque<QueuedCopies>& copies = *queue.copies;
  const auto end = std::ranges::find_if(
      copies, [&](const QueuedCopies& some) { return some.first >= queue.received; });

  // A task that is going to end a request keeps it until another of its kind comes in its place.
  Hand& hand = HandOf(task);
  if (hand.any_passed_on) {
    Drop(hand, [&](const HeldCopy& copy) {
      const int kind = copy.request->kind;
      const auto is_of_kind = [&](const QueuedCopies& some) { return some.request->kind == kind; };
      return copy.is_passed_on &&
             (!routes_.Ends(task.spec, kind) || std::any_of(copies.begin(), end, is_of_kind));
    });
  }
  for (auto some = copies.begin(); some != end; ++some) {
    const int64_t first = std::exchange(some->first, std::min(some->end, queue.received));
    some->request->pending -= some->first - first;
    Report(*some->request, {.kind = RequestEvent::Kind::kTaken,
                            .task = task.id,
                            .sender = some->sender,
                            .since = some->sent,
                            .queue = &NameOf(step),
                            .was_blocked = was_blocked});
    // The copy was sent for another of the queue's readers if this task can take it nowhere.
    if (routes_.LeadsToEnd(some->trail, task.spec, some->request->kind))
      Hold(task, some->request, some->trail);
  }
  for (; !copies.empty() && copies.front().first == copies.front().end; --queued_) {
    Release(copies.front().request);
    copies.pop_front();
  }
}

void RequestFlow::Fork(Holder parent, Holder child) {
  HandOf(child);  // this may move the parent's hand
  Hand& hand = HandOf(parent);
  for (HeldCopy& copy : hand.copies) {
    if (!routes_.LeadsToEnd(copy.trail, child.spec, copy.request->kind)) continue;
    Hold(child, copy.request, copy.trail);
    MarkPassedOn(hand, copy);
    Report(*copy.request, {.kind = RequestEvent::Kind::kTaken,
                           .task = child.id,
                           .sender = parent.id,
                           .since = clock_()});
  }
}

void RequestFlow::Exit(Holder task) {
  Drop(HandOf(task), [](const HeldCopy& /*copy*/) { return true; });
  HandOf(task) = {};
}

std::shared_ptr<RequestFlow::Request> RequestFlow::NewRequest(Holder task, int kind, Time now) {
  ++open_;
  report_({RequestEvent::Kind::kBegun, now, begun_, kind, task.id});
  return std::make_shared<Request>(Request{.number = begun_++, .kind = kind});
}

RequestFlow::Hand& RequestFlow::HandOf(Holder task) {
  if (IndexOf(task.id) >= std::ssize(hands_)) hands_.resize(IndexOf(task.id) + 1);
  return hands_[IndexOf(task.id)];
}

const std::string& RequestFlow::NameOf(const Step& step) const {
  return IsOnPipe(step) ? workload_.pipes[step.object].name
                        : workload_.semaphores[step.object].name;
}

void RequestFlow::Enqueue(Queue& queue, QueuedCopies copies, const std::string& name) {
  if (queue.copies == nullptr) queue.copies = std::make_unique<std::deque<QueuedCopies>>();
  copies.request->pending += copies.end - copies.first;
  Report(*copies.request,
         {.kind = RequestEvent::Kind::kSent, .task = copies.sender, .queue = &name});
  queue.copies->push_back(std::move(copies));
  ++queued_;
}

bool RequestFlow::EndsWithoutWaiting(Holder task, int kind) const {
  if (!routes_.Ends(task.spec, kind)) return false;
  for (const Step& step : task.next_steps) {
    if (step.action == Action::kEndRequest && step.object == kind) return true;
    if (step.action == Action::kRead ||
        (step.action == Action::kTake &&
         RequestRoutes::CarriesRequests(workload_.semaphores[step.object])))
      break;
  }
  return false;
}

// Copies of one request that meet in a task become one. That is a join.
void RequestFlow::Hold(Holder task, const std::shared_ptr<Request>& request,
                       RequestRoutes::Trail trail) {
  Hand& hand = HandOf(task);
  if (request.use_count() > 1 && std::ranges::count(hand.copies, request, &HeldCopy::request) > 0)
    return;
  hand.copies.push_back({request, routes_.Visit(trail, task.spec)});
  ++request->pending;
}

void RequestFlow::MarkPassedOn(Hand& hand, HeldCopy& copy) {
  if (!std::exchange(copy.is_passed_on, true)) --copy.request->pending;
  hand.any_passed_on = true;
}

void RequestFlow::Drop(Hand& hand, const std::function<bool(const HeldCopy&)>& matches) {
  for (HeldCopy& copy : hand.copies) {
    if (!matches(copy)) continue;
    if (!copy.is_passed_on) --copy.request->pending;
    Release(copy.request);
    copy.request.reset();
  }
  std::erase_if(hand.copies, [](const HeldCopy& copy) { return copy.request == nullptr; });
  hand.any_passed_on = std::ranges::any_of(hand.copies, &HeldCopy::is_passed_on);
}

void RequestFlow::Release(const std::shared_ptr<Request>& request) {
  const bool has_ended = request->last_end != kNever;
  if (has_ended && request->pending == 0) {
    Report(*request, {.kind = RequestEvent::Kind::kEnded,
                      .task = request->last_ender,
                      .since = request->last_end});
  }
  if (request.use_count() > 1) return;
  if (has_ended) --open_;
  Report(*request, {RequestEvent::Kind::kClosed});
}

void RequestFlow::Report(const Request& request, RequestEvent event) const {
  event.time = clock_();
  event.request = request.number;
  event.request_kind = request.kind;
  report_(event);
}

}  // namespace plugsched
