// What is left of a run when its process has crashed or hung: the hook that was running, and the
// last events. It lives in memory that the process shares with its parent.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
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

  // Zeroed boxes that stay shared across fork; null if there is no memory for them.
  static std::shared_ptr<BlackBox> Share(size_t count);

  void Record(const Event& event, const std::string& task, const std::string& other);
  std::vector<std::string> LastEvents() const;

  const char* hook;  // a literal, so its address holds in the parent too; null between hooks
  Time now;
  size_t recorded;
  std::array<Entry, kEvents> entries;
};

}  // namespace plugsched
