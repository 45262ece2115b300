// One running instance of a plugin: the calls into it, the services that it calls back, and the
// first rule that it broke.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "framework/core/clock.h"
#include "framework/core/cpu_table.h"
#include "framework/core/journal.h"
#include "framework/core/plugin.h"
#include "framework/core/timer_queue.h"
#include "framework/model/random.h"
#include "framework/model/result.h"
#include "framework/model/setting.h"
#include "framework/os/plugin_activity.h"

namespace plugsched {

// Hears what a plugin says about its own queues and tasks. See the services of the same names.
class QueueListener {
 public:
  virtual void OnCgroupOccupied(const ps_cgroup& cgroup, Cpu cpu, bool occupied) = 0;
  virtual void OnTaskQueued(const ps_task& task, Cpu cpu) = 0;
  virtual void OnLenderChanged(const ps_task& task) = 0;

 protected:
  ~QueueListener() = default;
};

class Instance {
 public:
  // The parts of the core that services act on.
  struct Context {
    Clock& clock;
    CpuTable& cpus;
    TimerQueue& timers;
    Journal& journal;
    const TaskTable& tasks;
    const char** running_hook;  // may be null
    QueueListener& queues;
    bool has_fair_server;
    bool has_realtime_limit;
  };

  Instance(Plugin plugin, Context context, uint64_t seed);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  // Creates the instance, applies the tunables and starts it.
  absl::Status Start(std::vector<Setting> settings);

  const Plugin& plugin() const { return plugin_; }
  const ps_plugin& hooks() const { return plugin_.table(); }
  void* self() const { return self_; }
  std::vector<Tunable> tunables() const;
  const std::vector<Tunable>& attributes() const { return attributes_; }

  // Calls a hook. If it is left out, or there has been a fault, returns zero instead.
  template <class Result, class... Parameters, class... Arguments>
  Result Call(const char* name, Result (*function)(void*, Parameters...), Arguments... arguments) {
    if (function == nullptr || faulted()) return Result();
    const Inside inside(*this, name, Phase::kHook);
    return function(self_, arguments...);
  }

  // Like Call, but for a query, which may change nothing.
  template <class Result, class... Parameters, class... Arguments>
  Result Ask(const char* name, Result (*query)(const void*, Parameters...),
             Arguments... arguments) {
    if (query == nullptr || faulted()) return Result();
    const Inside inside(*this, name, Phase::kQuery);
    return query(self_, arguments...);
  }

  // Returns whether the plugin still wants this timer to fire, and forgets the timer.
  bool ClaimTimer(const Timer& timer);

  // These stop all further calls. Only the first error is kept.
  void Fault(const std::string& rule);
  void Abort(absl::Status error) { fault_.Update(std::move(error)); }
  bool faulted() const { return !fault_.ok(); }
  const absl::Status& fault() const { return fault_; }

  // See the services `warn` and `eject`. An ejection is also the instance's fault.
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::optional<Finding>& ejection() const { return ejection_; }

 private:
  struct Services;
  enum class Phase : uint8_t { kOutside, kHook, kQuery };

  // Marks the time that is spent in one call into the plugin.
  class Inside {
   public:
    Inside(Instance& instance, const char* name, Phase phase) : instance_(instance) {
      *instance.hook_ = name;
      ++instance.activity_->heartbeats;
      instance.phase_ = phase;
    }
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside() {
      *instance_.hook_ = nullptr;
      instance_.phase_ = Phase::kOutside;
    }

   private:
    Instance& instance_;
  };

  absl::Status Apply(const Setting& setting);
  std::string WarningsText() const;
  const char* hook() const { return *hook_ != nullptr ? *hook_ : "the plugin"; }

  Plugin plugin_;
  Context context_;
  Random random_;
  ps_services services_;
  void* self_ = nullptr;
  bool started_ = false;
  Phase phase_ = Phase::kOutside;
  PluginActivity unshared_activity_;
  PluginActivity* activity_ = SharedActivity() != nullptr ? SharedActivity() : &unshared_activity_;
  const char** hook_ = context_.running_hook != nullptr ? context_.running_hook : &activity_->hook;
  absl::Status fault_;
  std::optional<Finding> ejection_;
  std::vector<std::string> warnings_;

  std::vector<Tunable> tunables_;
  std::vector<int64_t*> tunable_values_;  // in the plugin's memory
  std::vector<Tunable> attributes_;
  absl::flat_hash_map<uint64_t, uint64_t> timer_serials_;  // by the plugin's key
};

}  // namespace plugsched
