// Asks the plugin for its dump at given times.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "framework/model/event.h"
#include "framework/model/result.h"

namespace plugsched {

// A dump shows the state after everything that happens at its time.
class DumpRecorder final : public Observer {
 public:
  explicit DumpRecorder(std::set<Time> times) : times_(std::move(times)) {}

  void OnEvent(const Event& /*event*/, std::string_view /*text*/) override {}
  bool WantsPauses() const override { return true; }
  void OnPause(Time /*from*/, Time until, Inspector& inspector) override {
    for (; !times_.empty() && *times_.begin() < until; times_.erase(times_.begin()))
      dumps_.push_back({*times_.begin(), inspector.DumpPlugin()});
  }

  const std::vector<Dump>& dumps() const { return dumps_; }
  const std::set<Time>& times_not_reached() const { return times_; }

 private:
  std::set<Time> times_;
  std::vector<Dump> dumps_;
};

}  // namespace plugsched
