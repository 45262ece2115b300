// Tells a queue that keeps growing from a queue that is only long, or that fills and drains.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

// Keeps a few dozen samples of the lengths of some queues, spread evenly over the run. The owner
// counts some kind of event, and adds a sample whenever its count reaches next_due().
class BacklogWatch {
 public:
  struct Growth {
    // Returns words such as "grew from 12 to 4812, by about 960 a second".
    std::string Text() const;

    Time since{};
    int64_t from = 0;
    int64_t to = 0;
    double per_second = 0;
  };

  // A sample costs time for each queue, so with more queues the samples start further apart.
  explicit BacklogWatch(size_t queues) : stride_(static_cast<int64_t>(queues) + 1) {}

  int64_t next_due() const { return stride_ * (std::ssize(samples_) + 1); }
  void Add(Time now, std::vector<int64_t> lengths);

  // Says whether the queue was still growing when the run ended, at which it had this length.
  std::optional<Growth> GrowthOf(size_t queue, Time end, int64_t length) const;

 private:
  struct Sample {
    Time time;
    std::vector<int64_t> lengths;
  };

  int64_t stride_;
  std::vector<Sample> samples_;
};

}  // namespace plugsched
