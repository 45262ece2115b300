// Scheduling domains: the nested sets of CPUs within which load is compared. Each CPU has a chain
// of up to three domains. Each domain is a view into group tables that all CPUs share.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "schedulers/linux26/task.h"

namespace plugsched::linux26 {

// The load of one task, and the power of one CPU.
inline constexpr int64_t kTaskLoad = 128;

// The state of a CPU that is looking for work.
enum class Mode : uint8_t { kBusy, kIdle, kNewlyIdle };
inline constexpr int kModes = 3;

// What a domain's groups are: the threads of a core, the cores of a node, or the nodes.
enum class Tier : uint8_t { kSiblings, kProcessors, kNodes };
inline constexpr int kTiers = 3;

// The constants of one tier.
struct Rules {
  int shortest_interval_ms;
  int longest_interval_ms;
  int busy_factor;
  int threshold_percent;
  int64_t cache_warm_ns;
  int patience;  // failed attempts that still respect a warm cache

  // Which load average is consulted. See Loads.
  std::array<int, kModes> balance_index;
  int wake_index;
  int fork_exec_index;

  bool balances_when_newly_idle;
  bool balances_at_fork;
  bool wakes_affine;
  bool wakes_to_balance;

  int half_threshold_percent() const { return 100 + (threshold_percent - 100) / 2; }
};

struct Group {
  std::span<const Cpu> cpus;
  int64_t power = 0;
};

// A domain as one CPU sees it.
struct Domain {
  const Group& local() const { return groups[local_index]; }

  Tier tier = Tier::kProcessors;
  const Rules* rules = nullptr;
  std::span<const Group> groups;
  int local_index = 0;  // of the group that holds the CPU
};

class Domains {
 public:
  explicit Domains(const sdk::Services& services);
  Domains(const Domains&) = delete;
  Domains& operator=(const Domains&) = delete;
  ~Domains() = default;

  // From the smallest outward. The only CPU of a machine has none.
  std::span<const Domain> Of(Cpu cpu) const {
    return std::span(places_[cpu].chain).first(places_[cpu].depth);
  }

  // The smallest domain of `cpu` that includes a different CPU, `other`.
  const Domain& Joining(Cpu cpu, Cpu other) const;

  std::span<const Group> cores() const { return cores_; }
  int CoreOf(Cpu cpu) const { return places_[cpu].core; }  // an index into cores()

  // The CPUs of its core, itself included, in ascending order.
  std::span<const Cpu> SiblingsOf(Cpu cpu) const { return places_[cpu].siblings; }
  bool HasSiblings(Cpu cpu) const { return SiblingsOf(cpu).size() > 1; }

 private:
  struct Place {
    int core = 0;
    int node = 0;
    std::span<const Cpu> siblings;
    size_t depth = 0;
    std::array<Domain, kTiers> chain;
  };

  void FormGroups(const sdk::Services& services);
  void AddDomain(Tier tier, std::span<const Group> groups);

  std::vector<Cpu> order_;  // by node, core and number, so that every group is one stretch of it
  std::vector<Group> threads_;
  std::vector<Group> cores_;
  std::vector<Group> nodes_;
  std::vector<Place> places_;
};

}  // namespace plugsched::linux26
