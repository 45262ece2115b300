// The requests of a simulation: their arrivals, their way through the tasks, and their results.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/core/request_ledger.h"
#include "framework/model/arrival_stream.h"
#include "framework/sim/sync.h"

namespace plugsched {

class Requests {
 public:
  // The host timer of workload.arrivals[i] has the key `first_timer_key` + i.
  Requests(const Workload& workload, Core& core, const std::vector<Observer*>& observers,
           uint64_t first_timer_key)
      : core_(core),
        first_timer_key_(first_timer_key),
        ledger_(workload, observers),
        flow_(
            workload, [&core] { return core.now(); },
            [this, observers](const RequestEvent& event) {
              ledger_.Apply(event);
              for (Observer* observer : observers) observer->OnRequest(event);
            }),
        streams_(ArrivalStream::AllOf(workload, core.seed())) {}
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;
  ~Requests() = default;

  RequestFlow& flow() { return flow_; }
  bool IsOverLimit() const { return flow_.IsOverLimit(); }

  void Start() {
    for (size_t i = 0; i < streams_.size(); ++i)
      core_.SetHostTimer(streams_[i].due(), first_timer_key_ + i);
  }

  void OnTimer(uint64_t key, Sync& sync) {
    ArrivalStream& stream = streams_[key - first_timer_key_];
    sync.Deliver(stream.request(), stream.pipe(), stream.due());
    stream.Advance();
    if (!IsOverLimit()) core_.SetHostTimer(stream.due(), key);
  }

  void Report(RunResult& result) { ledger_.Finish(result); }

 private:
  Core& core_;
  uint64_t first_timer_key_;
  RequestLedger ledger_;
  RequestFlow flow_;
  std::vector<ArrivalStream> streams_;
};

}  // namespace plugsched
