#include "framework/core/request_ledger.h"

#include <algorithm>
#include <utility>

namespace plugsched {

RequestLedger::RequestLedger(const Workload& workload, std::vector<Observer*> observers)
    : workload_(workload),
      observers_(std::move(observers)),
      under_way_(workload.requests.size()),
      lost_(workload.requests.size()),
      backlogs_(workload.requests.size()) {
  for (const RequestKind& kind : workload.requests) results_.push_back({kind.name});
}

void RequestLedger::Apply(const RequestEvent& event) {
  switch (event.kind) {
    case RequestEvent::Kind::kBegun:
      open_[event.request] = {.start = event.time, .kind = event.request_kind};
      if (event.request + 1 == backlogs_.next_due()) backlogs_.Add(event.time, under_way_);
      ++under_way_[event.request_kind];
      break;
    // A task may send out another copy after all the earlier copies have been ended.
    case RequestEvent::Kind::kSent:
    case RequestEvent::Kind::kTaken: open_[event.request].end = kNever; break;
    case RequestEvent::Kind::kEnded: open_[event.request].end = event.since; break;
    case RequestEvent::Kind::kClosed:
      --under_way_[event.request_kind];
      if (open_[event.request].end == kNever) {
        ++lost_[event.request_kind];
      } else {
        Record(event.request, open_.extract(event.request).mapped(), event.time);
      }
      break;
  }
}

void RequestLedger::Record(int64_t number, const OpenRequest& request, Time now) {
  if (request.start < workload_.warmup) return;
  RequestResult& result = results_[request.kind];
  const bool finished = request.end != kNever;
  // In a live run, a request may begin just after the end of the run.
  const Duration length = std::max((finished ? request.end : now) - request.start, Duration(0));
  (finished ? result.response.finished : result.response.unfinished).Add(length);
  for (Observer* observer : observers_)
    observer->OnResponse({result.name, number, request.start, length, finished});
}

void RequestLedger::Finish(RunResult& result) {
  std::vector<std::pair<int64_t, OpenRequest>> left(open_.begin(), open_.end());
  std::ranges::sort(left, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [number, request] : left) Record(number, request, result.elapsed);
  FindBacklogs(result);
  for (size_t kind = 0; kind < lost_.size(); ++kind) {
    if (lost_[kind] == 0) continue;
    result.warnings.push_back(absl::StrCat(
        Origin{workload_.file}.Prefix(), "no step could end ", Counted(lost_[kind], "request"), " ",
        Quoted(results_[kind].name),
        ", which went to tasks that exited, or that neither end nor pass on that kind of request; "
        "each counts as unfinished"));
  }
  result.requests = std::move(results_);
}

// The host may already have found the queue in which the requests wait.
void RequestLedger::FindBacklogs(RunResult& result) {
  std::optional<BacklogWatch::Growth> largest;
  std::string message;
  for (size_t kind = 0; kind < results_.size(); ++kind) {
    const auto growth = backlogs_.GrowthOf(kind, result.elapsed, under_way_[kind]);
    results_[kind].backlog_grows = growth.has_value();
    if (!growth || (largest && largest->to >= growth->to)) continue;
    largest = growth;
    message = absl::StrCat("the number of unfinished requests ", Quoted(results_[kind].name), " ",
                           growth->Text());
  }
  if (!largest) return;
  constexpr const char* kMeaning = "a longer run would give longer response times";
  const auto found = std::ranges::find(result.findings, "backlog", &Finding::kind);
  if (found != result.findings.end()) {
    absl::StrAppend(&found->message, ", so ", kMeaning);
  } else {
    result.findings.push_back(
        {"backlog",
         largest->since,
         {},
         absl::StrCat(message, ", and was still growing at the end, so ", kMeaning)});
  }
}

}  // namespace plugsched
