// Accounts for the response times of requests, under either host.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/core/backlog_watch.h"
#include "framework/model/event.h"
#include "framework/model/result.h"
#include "framework/model/workload.h"

namespace plugsched {

// Turns the events of a RequestFlow into results. Its memory grows only with the unfinished
// requests.
class RequestLedger {
 public:
  RequestLedger(const Workload& workload, std::vector<Observer*> observers);

  void Apply(const RequestEvent& event);

  // Adds the requests' results, any warning, and the finding of a growing backlog.
  void Finish(RunResult& result);

 private:
  struct OpenRequest {
    Time start{};
    Time end = kNever;
    int kind = 0;
  };

  void Record(int64_t number, const OpenRequest& request, Time now);
  void FindBacklogs(RunResult& result);

  const Workload& workload_;
  std::vector<Observer*> observers_;
  absl::flat_hash_map<int64_t, OpenRequest> open_;
  std::vector<RequestResult> results_;  // by kind, as are the next two
  std::vector<int64_t> under_way_;
  std::vector<int64_t> lost_;
  BacklogWatch backlogs_;
};

}  // namespace plugsched
