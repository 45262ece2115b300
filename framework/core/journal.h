// The stream of events that the core produces.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "framework/model/event.h"

namespace plugsched {

// Passes each event to the observers, and keeps the last few events for the report of a fault.
class Journal {
 public:
  explicit Journal(std::vector<Observer*> observers) : observers_(std::move(observers)) {
    std::ranges::copy_if(observers_, std::back_inserter(pause_observers_), &Observer::WantsPauses);
  }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  bool WantsReasons() const { return std::ranges::any_of(observers_, &Observer::WantsReasons); }
  bool WantsLog() const { return std::ranges::any_of(observers_, &Observer::WantsLog); }
  bool WantsEveryLoan() const { return std::ranges::any_of(observers_, &Observer::WantsEveryLoan); }

  // Returns the slot for the next event. The caller fills it in, and then calls Announce.
  Event& Next() {
    if (next_ == recent_.end()) [[unlikely]] {
      next_ = recent_.begin();
      has_wrapped_ = true;
    }
    return *next_++;
  }

  // Passes the event to the observers. An event that is produced only when an observer wants it
  // must not be stored with Next, or a fault's report would depend on the observers.
  void Announce(const Event& event, std::string_view text) {
    if (only_observer_ != nullptr) [[likely]] {
      only_observer_->OnEvent(event, text);
    } else {
      AnnounceToEach(event, text);
    }
  }

  void Log(Time time, Cpu cpu, std::string_view line) {
    for (Observer* observer : observers_) observer->OnLog(time, cpu, line);
  }

  void Pause(Time from, Time until, Inspector& inspector) {
    for (Observer* observer : pause_observers_) observer->OnPause(from, until, inspector);
  }

  // Returns the last few events, oldest first.
  std::vector<Event> Recent() const {
    std::vector<Event> events(Ring::const_iterator(next_), has_wrapped_ ? recent_.end() : next_);
    events.insert(events.end(), recent_.begin(), Ring::const_iterator(next_));
    return events;
  }

 private:
  using Ring = std::array<Event, 16>;

  [[gnu::noinline]] void AnnounceToEach(const Event& event, std::string_view text) {
    for (Observer* observer : observers_) observer->OnEvent(event, text);
  }

  std::vector<Observer*> observers_;
  Observer* only_observer_ = observers_.size() == 1 ? observers_.front() : nullptr;
  std::vector<Observer*> pause_observers_;
  Ring recent_{};
  Ring::iterator next_ = recent_.begin();
  bool has_wrapped_ = false;
};

}  // namespace plugsched
