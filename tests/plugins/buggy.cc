// Round robin, with one planted bug chosen by the tunable `bug`.
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "plugsched/sdk.h"

namespace sdk = plugsched::sdk;
namespace {

// In the order of the tunable's choices.
enum class Bug : uint8_t {
  kNone,
  kLosesPreempted,
  kWakesNoCpu,
  kIgnoresAffinity,
  kKeepsExited,
  kForgetsDisplaced,
  kKeepsBlocked,
  kCrashesOnRenice,
  kThrowsOnYield,
  kSpinsOnExec,
  kReschedulesForever,
  kNamesNoCpu,
  kReadsGlobal,
  kSharesState,
  kMindsListeners,
  kCrashesInDump,
  kDumpCounts,
  kCrashesWhenExplained,
  // These are weaknesses, and break no rule.
  kWaitsForItsCpu,
  kStrandsPreempted,
  kFavoursNice,
  kNicestFirst,
};

int picks_ever = 0;
int instances = 0;

class Buggy final : public sdk::Scheduler<sdk::Task> {
 public:
  static constexpr sdk::About kAbout{.name = "buggy"};

  explicit Buggy(const ps_services& services) : Scheduler(services), ordinal_(++instances) {}

  void Enqueue(sdk::Task& task, const ps_enqueue_event& event) override {
    if (Has(Bug::kForgetsDisplaced) && event.reason == PS_ENQUEUE_DISPLACED) return;
    if (!sdk::Queue<sdk::Task>::IsQueued(task)) queue_.PushBack(task);
    if (Has(Bug::kWaitsForItsCpu) && event.reason == PS_ENQUEUE_WOKEN && IsLastCpuBusy(task))
      return;
    if (!Has(Bug::kWakesNoCpu) || event.reason != PS_ENQUEUE_WOKEN) WakeIdleCpu(task);
  }
  void Dequeue(sdk::Task& task, const ps_dequeue_event& event) override {
    if (Has(Bug::kKeepsExited) && event.reason == PS_DEQUEUE_EXITED) return;
    if (sdk::Queue<sdk::Task>::IsQueued(task)) queue_.Remove(task);
    if (Has(Bug::kKeepsBlocked) && event.reason == PS_DEQUEUE_BLOCKED) queue_.PushBack(task);
  }
  void Tick(sdk::Cpu cpu, sdk::Task* current) override {
    // A task with a positive nice value gets eleven turns for every ten of its rival.
    if (Has(Bug::kFavoursNice) && current != nullptr && current->nice() > 0 && ticks() % 210 == 0)
      return;
    if (Has(Bug::kNicestFirst) && current != nullptr && current->nice() == 19) return;
    if (current != nullptr && ticks() % 10 == 0) Reschedule(Has(Bug::kNamesNoCpu) ? cpu + 1 : cpu);
  }
  void TaskChanged(sdk::Task& task, const ps_change_event& event) override {
    if (Has(Bug::kCrashesOnRenice) && event.change == PS_CHANGE_NICE)
      static_cast<void>(raise(SIGABRT));
    if (task.waiting()) WakeIdleCpu(task);
  }
  void TaskExec(sdk::Task& /*task*/) override {
    while (Has(Bug::kSpinsOnExec)) static_cast<void>(getpid());
  }
  sdk::Task* Pick(sdk::Cpu cpu, sdk::Task* current, uint32_t reason) override {
    if (Has(Bug::kThrowsOnYield) && reason == PS_PICK_YIELD)
      throw std::runtime_error("no yielding");
    if (Has(Bug::kCrashesWhenExplained) && raw().listening != 0) static_cast<void>(raise(SIGABRT));
    if (Has(Bug::kReschedulesForever) && queue_.size() > 2) Reschedule(cpu);
    if (current != nullptr && current->MayRunOn(cpu) && Dithers()) return current;
    if (current != nullptr && (!Has(Bug::kLosesPreempted) || queue_.empty()))
      queue_.PushBack(*current);
    sdk::Task* next = Has(Bug::kIgnoresAffinity) ? queue_.PopFront() : queue_.PopFirstAllowed(cpu);
    if (current != nullptr && current != next &&
        !(Has(Bug::kStrandsPreempted) && current->MayRunOn(cpu)))
      WakeIdleCpu(*current);
    return next;
  }
  std::string Dump() const override {
    if (Has(Bug::kCrashesInDump)) static_cast<void>(raise(SIGABRT));
    dumped_ = true;
    return sdk::Text(queue_.size(), " queued");
  }

 private:
  bool Has(Bug bug) const { return static_cast<Bug>(bug_.value()) == bug; }

  bool IsLastCpuBusy(const sdk::Task& task) const {
    return task.MayRunOn(task.cpu()) && raw().cpus[task.cpu()]->current != nullptr;
  }

  // Legal in itself; the bug is what it depends on.
  bool Dithers() const {
    return (Has(Bug::kReadsGlobal) && ++picks_ever < 20) ||
           (Has(Bug::kSharesState) && ordinal_ != instances) ||
           (Has(Bug::kMindsListeners) && raw().listening != 0) ||
           (Has(Bug::kDumpCounts) && dumped_);
  }

  int ordinal_;
  mutable bool dumped_ = false;
  sdk::Queue<sdk::Task> queue_;
  sdk::Tunable bug_{*this,
                    {.name = "bug",
                     .type = PS_TUNABLE_CHOICE,
                     .choices = "none,loses_preempted,wakes_no_cpu,ignores_affinity,keeps_exited,"
                                "forgets_displaced,keeps_blocked,crashes_on_renice,throws_on_yield,"
                                "spins_on_exec,reschedules_forever,names_no_cpu,reads_global,"
                                "shares_state,minds_listeners,crashes_in_dump,dump_counts,"
                                "crashes_when_explained,waits_for_its_cpu,strands_preempted,"
                                "favours_nice,nicest_first"}};
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<Buggy>(); }
