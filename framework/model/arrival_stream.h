// Draws the times and the pipes of the requests that arrive from outside the machine.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "framework/model/draw.h"

namespace plugsched {

// The arrivals of one [[arrivals]] table. They depend only on the seed, never on what the tasks do.
class ArrivalStream {
 public:
  // Gives one stream for each of workload.arrivals.
  static std::vector<ArrivalStream> AllOf(const Workload& workload, uint64_t seed) {
    std::vector<ArrivalStream> streams;
    std::map<int, int> tables_of_kind;
    for (const Arrivals& arrivals : workload.arrivals) {
      const Random of_kind =
          Random(seed).Branch("arrivals").Branch(workload.requests[arrivals.request].name);
      streams.push_back({workload, arrivals, of_kind.Branch(tables_of_kind[arrivals.request]++)});
    }
    return streams;
  }

  // These describe the next arrival.
  int request() const { return arrivals_->request; }
  Time due() const { return due_; }
  int pipe() const { return pipe_; }

  void Advance() {
    due_ += Draw(arrivals_->every, *workload_, random_);
    if (arrivals_->index != kNoObject)
      pipe_ = workload_->indexes[arrivals_->index].Choose(count_, count_, random_);
    ++count_;
  }

 private:
  ArrivalStream(const Workload& workload, const Arrivals& arrivals, Random random)
      : workload_(&workload), arrivals_(&arrivals), random_(random), pipe_(arrivals.pipe) {
    Advance();
  }

  const Workload* workload_;
  const Arrivals* arrivals_;
  Random random_;
  int pipe_;
  Time due_{};
  int64_t count_ = 0;
};

}  // namespace plugsched
