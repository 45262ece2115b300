#include "framework/study/generate/random_workload.h"

#include "absl/strings/str_cat.h"
#include "framework/study/generate/dice.h"
#include "framework/study/generate/edit.h"
#include "framework/study/generate/random_limits.h"

namespace plugsched {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// Builds one random workload.
class WorkloadGenerator : private Dice {
 public:
  explicit WorkloadGenerator(uint64_t seed) : Dice(Random(seed)), seed_(seed) {
    const std::vector<int> sizes{1, 2, 1, 3, 4, 8, 2, 6, 16, 12, 64, 5};
    workload_.machine.cpus = sizes[seed % sizes.size()];
    workload_.mutexes = {{.name = "plain"},
                         {.name = "inherit", .inherit = true},
                         {.name = "kernel", .inherit = true, .kernel = true}};
    workload_.devices = {{"sda"}};
    workload_.timers = {{"period"}};
    workload_.pipes = {{"data"}};
    workload_.semaphores = {{"done"}};
    workload_.conditions = {{"fed"}};
  }

  Workload Generate() {
    DescribeMachine();
    const auto kinds = static_cast<int>(Number(2, 6));
    child_ = kinds;
    feeder_ = kinds + 1;
    for (int kind = 0; kind < kinds; ++kind) AddStartingTask(absl::StrCat("t", kind));
    AddChild();
    AddFeeder();
    RemoveUnforkedTasks(workload_);
    if (Chance(20)) workload_.switches = {{.time = 1ms * Number(1, 200)}};
    if (Chance(20)) workload_.hz = Choice({100, 250});
    AddRandomLimits(workload_, kInheritMutex, Dice(Random(seed_).Branch("limits")));
    return workload_;
  }

 private:
  using Steps = std::vector<Step>;

  // Indices of the objects that the constructor declares.
  enum : int { kPlainMutex, kInheritMutex, kKernelMutex };
  enum : int { kSda = 0, kTimer = 0, kDataPipe = 0, kDoneSemaphore = 0, kFedCondition = 0 };

  // The number of items that the feeder writes, which is more than the pipe holds.
  static constexpr int64_t kFedItems = 20;

  void DescribeMachine() {
    Machine& machine = workload_.machine;
    const auto per_core = static_cast<int>(Number(1, 2));
    const int per_cache = per_core << Number(0, 3);
    const int per_node = per_cache << Number(0, 2);
    machine.devices = {{"sda"}};
    if (Chance(70)) {
      machine.cpus_per_core = per_core;
      machine.smt_speed = kUnitSpeed * 63 / 100;
    }
    if (Chance(60)) machine.cpus_per_cache = per_cache;
    if (Chance(50)) machine.cpus_per_node = per_node;
    if (Chance(50)) {
      machine.switch_cost = 7us;
      machine.core_refill = machine.cache_refill = machine.node_refill = 40us;
      machine.cache_lifetime = 9ms;
    }
    if (Chance(35)) {
      machine.speeds.assign(Number(0, machine.cpus), kUnitSpeed);
      machine.speeds.resize(machine.cpus, kUnitSpeed * 41 / 100);
    }
  }

  Step Timed(Action action, int object = kNoObject) {
    const Span span = Choice<Span>({Span::Exactly(1ms),
                                    Span::Exactly(2ms),
                                    {30us, 900us},
                                    {.low = 2ms, .high = 2ms, .exponential = true},
                                    {2500us, 7500us},
                                    Span::Exactly(1370us),
                                    {10ms, 150ms}});
    return {.action = action, .object = object, .span = span};
  }

  int AnyNice() { return static_cast<int>(Number(kStrongestNice, kWeakestNice)); }

  Policy AnyPolicy() {
    return Choice<Policy>({{PS_POLICY_NORMAL},
                           {PS_POLICY_NORMAL},
                           {PS_POLICY_NORMAL},
                           {PS_POLICY_BATCH},
                           {PS_POLICY_IDLE},
                           {PS_POLICY_FIFO, 5},
                           {PS_POLICY_ROUND_ROBIN, 5},
                           {PS_POLICY_ROUND_ROBIN, 40}});
  }

  std::vector<Cpu> AnyCpus() {
    const std::vector<Cpu> cpus = SomeCpus(workload_.machine.cpus);
    return Chance(25) ? std::vector<Cpu>() : cpus;
  }

  // Steps that can finish without the help of another task.
  Steps IndependentSteps() {
    const int target = Choice({kNoObject, kNoObject, 0, 1});
    switch (Number(0, 11)) {
      case 0: return {{Choice({Action::kYield, Action::kExec})}};
      case 1: return {Timed(Action::kDisk, kSda)};
      case 2: return {{.action = Action::kPeriod, .object = kTimer, .span = Span::Exactly(7ms)}};
      case 3: return {ChangeStep(workload_, {.nice = AnyNice()}, target)};
      case 4: return {ChangeStep(workload_, {.cpus = AnyCpus()}, target)};
      case 5: return {ChangeStep(workload_, {.policy = AnyPolicy()}, target)};
      case 6: {
        const int mutex = Choice({kPlainMutex, kInheritMutex, kKernelMutex});
        return {{Action::kLock, mutex}, Timed(Action::kRun), {Action::kUnlock, mutex}};
      }
      case 7:
        return {{Action::kLock, kInheritMutex},
                {Action::kLock, kKernelMutex},
                {.action = Action::kDisk, .span = Span::Exactly(1ms)},
                {Action::kUnlock, kKernelMutex},
                {Action::kUnlock, kInheritMutex}};
      default:
        return {Timed(Choice({Action::kRun, Action::kSpin, Action::kSleep, Action::kSleep,
                              Action::kDisk, Action::kNet}))};
    }
  }

  // Steps by which `task` forks, waits for or kills other tasks.
  Steps CooperatingSteps(const TaskSpec& task) {
    const Step fork_child{Action::kFork, child_};
    const Step fork_feeder{Action::kFork, feeder_};
    const Step read{.action = Action::kRead, .object = kDataPipe, .number = kFedItems};
    switch (Number(0, 6)) {
      case 0: return {fork_child};
      case 1: return {{.action = Action::kFork, .object = child_, .number = 3}};
      case 2: return {fork_child, {Action::kJoin}};
      case 3: return {fork_feeder, read, {Action::kTake, kDoneSemaphore}};
      case 4: return {{Action::kBarrier, Declare(workload_.barriers, {task.name, task.count})}};
      case 5: return {fork_feeder, read, {Action::kWait, kFedCondition}};
      default: return {{Action::kKill, 1}};
    }
  }

  static void Append(TaskSpec& task, const Steps& steps) {
    task.steps.insert(task.steps.end(), steps.begin(), steps.end());
  }

  void AddStartingTask(const std::string& name) {
    TaskSpec task{.name = name};
    SetCount(task, static_cast<int>(Number(1, 2 + workload_.machine.cpus / 3)));
    task.repeat = Number(1, 12);
    if (Chance(50)) task.properties.nice = AnyNice();
    if (Chance(25)) task.properties.policy = AnyPolicy();
    if (Chance(25)) task.properties.cpus = AnyCpus();
    if (Chance(25)) task.start = {0ms, 200ms};
    if (Chance(10)) task.kind = PS_KIND_KERNEL;
    task.steps = {Timed(Action::kRun)};
    for (int64_t count = Number(0, 5); count > 0; --count)
      Append(task, Chance(70) ? IndependentSteps() : CooperatingSteps(task));
    workload_.tasks.push_back(task);
  }

  void AddChild() {
    TaskSpec child{.name = "child", .kind = Choice({PS_KIND_PROCESS, PS_KIND_THREAD})};
    SetCount(child, 0);
    child.steps = {{Action::kExec}, Timed(Action::kRun)};
    for (int64_t count = Number(0, 3); count > 0; --count) Append(child, IndependentSteps());
    workload_.tasks.push_back(child);
  }

  void AddFeeder() {
    TaskSpec feeder{.name = "feeder"};
    SetCount(feeder, 0);
    feeder.steps = {{.action = Action::kRun, .span = {100us, 2ms}},
                    {.action = Action::kWrite, .object = kDataPipe, .number = kFedItems},
                    {Action::kPost, kDoneSemaphore},
                    {Action::kBroadcast, kFedCondition}};
    workload_.tasks.push_back(feeder);
  }

  uint64_t seed_;
  Workload workload_;
  int child_ = kNoObject;   // the index of the forked task that takes random steps
  int feeder_ = kNoObject;  // the index of the forked task that wakes its parent in several ways
};

}  // namespace

Workload RandomWorkload(uint64_t seed) { return WorkloadGenerator(seed).Generate(); }

}  // namespace plugsched
