// Keeps the last events of a run, for the report of a plugin's failure.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/event.h"

namespace plugsched {

// A ring buffer of events. It is plain data, so that it can live in memory that the run's process
// shares with its parent, where it survives a crash or a hang.
struct FlightRecorder {
  static constexpr size_t kEvents = 16;
  static constexpr size_t kNameBytes = 40;

  // An event, with the names of the two tasks that it may mention.
  struct Entry {
    Event event;
    std::array<char, kNameBytes> task;
    std::array<char, kNameBytes> other;
  };

  void Record(const Event& event, const std::string& task, const std::string& other);

  // Returns a line for each event that is kept, the oldest first.
  std::vector<std::string> LastEvents() const;

  Time now;         // the time of the last event
  size_t recorded;  // the number of events so far, including those that have been overwritten
  std::array<Entry, kEvents> entries;
};

}  // namespace plugsched
