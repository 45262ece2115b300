// Hands each event to the observers, and remembers the last few for the report of a fault.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "framework/model/event.h"

namespace plugsched {

class Journal {
 public:
  explicit Journal(std::vector<Observer*> observers) : observers_(std::move(observers)) {
    std::ranges::copy_if(observers_, std::back_inserter(pause_observers_), &Observer::WantsPauses);
  }

  bool WantsReasons() const { return std::ranges::any_of(observers_, &Observer::WantsReasons); }

  void Record(const Event& event, std::string_view text = {}) {
    recent_[recorded_++ % recent_.size()] = event;
    Announce(event, text);
  }

  // For events that exist only while someone listens, and so must not show in a fault's report.
  void Announce(const Event& event, std::string_view text) {
    for (Observer* observer : observers_) observer->OnEvent(event, text);
  }

  void Pause(Time from, Time until, Inspector& inspector) {
    for (Observer* observer : pause_observers_) observer->OnPause(from, until, inspector);
  }

  // Oldest first.
  std::vector<Event> Recent() const {
    std::vector<Event> events;
    for (size_t i = recorded_ - std::min(recorded_, recent_.size()); i < recorded_; ++i) {
      events.push_back(recent_[i % recent_.size()]);
    }
    return events;
  }

 private:
  std::vector<Observer*> observers_;
  std::vector<Observer*> pause_observers_;
  std::array<Event, 16> recent_{};
  size_t recorded_ = 0;
};

}  // namespace plugsched
