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
      queues_(routes_.place_count()) {}

void RequestFlow::Arrive(int kind, int pipe, Time due) {
  Queue& queue = queues_[routes_.PlaceOfPipe(pipe)];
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
  hand.copies.push_back({NewRequest(task, kind, clock_())});
  ++hand.copies.back().request->pending;
}

void RequestFlow::End(Holder task, int kind) {
  Hand& hand = HandOf(task);
  for (const HeldCopy& copy : hand.copies) {
    Request& request = *copy.request;
    if (request.kind != kind || request.is_closed) continue;
    request.last_end = clock_();
    request.last_ender = task.id;
    // What a task passed on before it ended the request is a by-product, such as a credit.
    if (!copy.is_passed_on) continue;
    ReportEnd(request);
    Close(request);
  }
  Drop(hand, [&](const HeldCopy& copy) { return copy.request->kind == kind; });
}

void RequestFlow::Send(Holder task, const Step& step, int64_t done, int64_t count) {
  Queue& queue = queues_[PlaceOf(step, step.object)];
  const int64_t first = std::exchange(queue.sent, queue.sent + count);
  Hand& hand = HandOf(task);
  // A batch with one item for each request is dealt out. Otherwise every item has every request.
  const bool is_dealt = step.number == std::ssize(hand.copies);
  const int place = PlaceOf(step, workload_.FirstObjectOf(step));
  const int64_t end = is_dealt ? done + count : std::ssize(hand.copies);
  for (int64_t i = is_dealt ? done : 0; i < end; ++i) {
    HeldCopy& copy = hand.copies[i];
    if (!routes_.LeadsToEnd(task.spec, place, copy.request->kind)) continue;
    MarkPassedOn(hand, copy);
    if (copy.request->is_closed) continue;
    const int64_t item = is_dealt ? first + i - done : first;
    Enqueue(queue, {copy.request, item, item + (is_dealt ? 1 : count), clock_(), task.id},
            NameOf(step));
  }
}

void RequestFlow::Receive(Holder task, const Step& step, int64_t count, bool was_blocked) {
  Queue& queue = queues_[PlaceOf(step, step.object)];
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
      return copy.is_passed_on && (!routes_.Ends(task.spec, kind) ||
                                   std::any_of(copies.begin(), end, [&](const QueuedCopies& some) {
                                     return some.request->kind == kind && !some.request->is_closed;
                                   }));
    });
  }
  for (auto some = copies.begin(); some != end; ++some) {
    const int64_t first = std::exchange(some->first, std::min(some->end, queue.received));
    if (some->request->is_closed) continue;
    some->request->pending -= some->first - first;
    Hold(hand, some->request);
    Report(*some->request, {.kind = RequestEvent::Kind::kTaken,
                            .task = task.id,
                            .sender = some->sender,
                            .since = some->sent,
                            .queue = &NameOf(step),
                            .was_blocked = was_blocked});
  }
  for (; !copies.empty() && copies.front().first == copies.front().end; --queued_)
    copies.pop_front();
}

void RequestFlow::Fork(Holder parent, Holder child) {
  HandOf(child);  // this may move the parent's hand
  Hand& hand = HandOf(parent);
  for (HeldCopy& copy : hand.copies) {
    if (!routes_.LeadsToEnd(parent.spec, child.spec, copy.request->kind)) continue;
    MarkPassedOn(hand, copy);
    if (copy.request->is_closed) continue;
    HandOf(child).copies.push_back({copy.request});
    ++copy.request->pending;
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

int RequestFlow::PlaceOf(const Step& step, int object) const {
  return IsOnPipe(step) ? routes_.PlaceOfPipe(object) : routes_.PlaceOfSemaphore(object);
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

// Copies of one request that meet in a task become one. That is a join.
void RequestFlow::Hold(Hand& hand, const std::shared_ptr<Request>& request) {
  if (request.use_count() > 1 && std::ranges::count(hand.copies, request, &HeldCopy::request) > 0)
    return;
  hand.copies.push_back({request});
  ++request->pending;
}

void RequestFlow::MarkPassedOn(Hand& hand, HeldCopy& copy) {
  if (!std::exchange(copy.is_passed_on, true)) --copy.request->pending;
  hand.any_passed_on = true;
}

void RequestFlow::Drop(Hand& hand, const std::function<bool(const HeldCopy&)>& matches) {
  for (HeldCopy& copy : hand.copies) {
    if (!matches(copy)) continue;
    const std::shared_ptr<Request> request = std::move(copy.request);
    if (request->is_closed) continue;
    if (!copy.is_passed_on && --request->pending == 0 && request->last_end != kNever)
      ReportEnd(*request);
    if (request.use_count() == 1) Close(*request);
  }
  std::erase_if(hand.copies, [](const HeldCopy& copy) { return copy.request == nullptr; });
  hand.any_passed_on = std::ranges::any_of(hand.copies, &HeldCopy::is_passed_on);
}

void RequestFlow::Close(Request& request) {
  request.is_closed = true;
  if (request.last_end != kNever) --open_;
  Report(request, {RequestEvent::Kind::kClosed});
}

void RequestFlow::Report(const Request& request, RequestEvent event) const {
  event.time = clock_();
  event.request = request.number;
  event.request_kind = request.kind;
  report_(event);
}

void RequestFlow::ReportEnd(const Request& request) const {
  Report(
      request,
      {.kind = RequestEvent::Kind::kEnded, .task = request.last_ender, .since = request.last_end});
}

}  // namespace plugsched
