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

  // The place in which to write the next event, before it is announced.
  Event& Next() { return recent_[recorded_++ % recent_.size()]; }

  // An event that exists only while someone listens must not show in a fault's report, and so
  // comes from elsewhere.
  void Announce(const Event& event, std::string_view text) {
    if (only_observer_ != nullptr) [[likely]] {
      only_observer_->OnEvent(event, text);
    } else {
      AnnounceToEach(event, text);
    }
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
  [[gnu::noinline]] void AnnounceToEach(const Event& event, std::string_view text) {
    for (Observer* observer : observers_) observer->OnEvent(event, text);
  }

  std::vector<Observer*> observers_;
  Observer* only_observer_ = observers_.size() == 1 ? observers_.front() : nullptr;
  std::vector<Observer*> pause_observers_;
  std::array<Event, 16> recent_{};
  size_t recorded_ = 0;
};

}  // namespace plugsched
