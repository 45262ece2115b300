// Keeps the last events of a run in memory that the run's process shares with its parent, so that
// they survive a crash or a hang.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/event.h"

namespace plugsched {

struct BlackBox {
  static constexpr size_t kEvents = 16;
  static constexpr size_t kNameBytes = 40;

  struct Entry {
    Event event;
    std::array<char, kNameBytes> task;
    std::array<char, kNameBytes> other;
  };

  void Record(const Event& event, const std::string& task, const std::string& other);
  std::vector<std::string> LastEvents() const;

  Time now;
  size_t recorded;
  std::array<Entry, kEvents> entries;
};

}  // namespace plugsched
