// EEVDF's own rules. The traces under "From the kernel" are the output of Linux 6.12.122's
// functions; the other figures are worked from the rules.
#include "schedulers/eevdf/eevdf.h"

#include "framework/model/random.h"
#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

constexpr Policy kBatch{PS_POLICY_BATCH};
constexpr Policy kIdle{PS_POLICY_IDLE};

// Two tasks, A and then B, created at time 0.
struct Pair : Driver {
  explicit Pair(const DriverOptions& options = {}, const TaskOptions& first = {},
                const TaskOptions& second = {})
      : Driver("eevdf", options), a(Create("A", first)), b(Create("B", second)) {}

  eevdf::Queue& queue(Cpu cpu = 0) { return Instance<eevdf::Eevdf>().queue(cpu); }
  eevdf::Task& State(TaskId task) { return StateOf<eevdf::Task>(task); }

  // "vruntime/deadline" for a member.
  std::string Times(TaskId id) {
    const eevdf::Task& task = State(id);
    if (!task.member()) return sdk::Text("left with ", task.lag);
    return sdk::Text(task.delayed ? "delayed " : "", task.vruntime.ns(), "/", task.deadline.ns());
  }

  // Who runs, then the times of A and B.
  std::string At(Time time) {
    RunUntil(time);
    const std::string running = Running();
    return running + ": " + Times(a) + ", " + Times(b);
  }

  std::string SleepAt(Time time, TaskId task, Duration length) {
    RunUntil(time);
    Sleep(task, length);
    return At(time);
  }

  TaskId a;
  TaskId b;
};

const DriverOptions kLongSlices{.tunables = {"base_slice_ns=10ms"}};

// ---- From the kernel ----

TEST_CASE("a hog at nice 0 against one at nice 5") {
  Pair story({}, {}, {.nice = 5});
  CHECK(story.At(0ms) == "A: 0/350000, 0/1069850");
  CHECK(story.At(1ms) == "B: 1000000/1700000, 0/1069850");
  CHECK(story.At(2ms) == "A: 1000000/1700000, 3056716/5196417");
  CHECK(story.At(5ms) == "B: 4000000/4700000, 3056716/5196417");
  CHECK(story.At(6ms) == "A: 4000000/4700000, 6113432/8253133");
}

TEST_CASE("a sleeper keeps the lag that it left with") {
  Pair story;
  CHECK(story.At(1ms) == "B: 1000000/1700000, 0/350000");
  CHECK(story.SleepAt(1500us, story.b, 2200us) == "A: 1000000/1700000, left with 250000");
  CHECK(story.At(3700us) == "B: 3200000/3900000, 2700000/3400000");
  CHECK(story.SleepAt(4200us, story.b, 2200us) == "A: 3200000/3900000, left with 0");
  CHECK(story.At(6400us) == "A: 5400000/5700000, 5400000/6100000");
  CHECK(story.At(7ms) == "B: 6000000/6700000, 5400000/6100000");
}

TEST_CASE("a task that blocks in debt stays a member until its turn comes") {
  Pair story;
  CHECK(story.SleepAt(600us, story.a, 1700us) == "B: delayed 600000/1300000, 0/350000");
  CHECK(story.At(1ms) == "B: delayed 600000/1300000, 400000/1100000");
  CHECK(story.At(2ms) == "B: left with 0, 1400000/2100000");
  CHECK(story.At(2300us) == "B: 1700000/2400000, 1700000/2100000");
  CHECK(story.At(3ms) == "A: 1700000/2400000, 2400000/3100000");
}

TEST_CASE("if it wakes while still in debt, it keeps its place") {
  Pair story;
  story.SleepAt(600us, story.a, 200us);
  CHECK(story.At(800us) == Has("B: 600000/1300000,"));
  CHECK(story.At(1999us) == Has("B: "));
  CHECK(story.At(2ms) == Has("A: 600000/1300000,"));
}

TEST_CASE("a task with a short slice cuts into a long one") {
  Pair story({}, {.attributes = {"slice=10ms"}}, {.attributes = {"slice=100us"}});
  CHECK(story.At(0ms) == "B: 0/5000000, 0/50000");
  CHECK(story.SleepAt(200us, story.b, 2300us) == "A: 0/5000000, delayed 200000/300000");
  CHECK(story.At(2500us) == "B: 2300000/5000000, 1800000/1900000");
  CHECK(story.SleepAt(2700us, story.b, 2300us) == "A: 2300000/5000000, left with 150000");
  CHECK(story.At(5ms) == "B: 4600000/5000000, 4300000/4400000");
}

TEST_CASE("a renice rescales the lag but not the distance to the deadline") {
  Pair story;
  story.RunUntil(200us);
  story.core().Renice(story.b, 5);
  CHECK(story.State(story.b).lag == 305'671);
  CHECK(story.At(200us) == "B: 200000/350000, -205670/144330");
}

TEST_CASE("a yield forfeits the slice, and the task may be picked again") {
  Pair story;
  story.RunUntil(1200us);
  story.core().Yield(story.b);
  CHECK(story.At(1200us) == "B: 1000000/1700000, 350000/1050000");
}

// ---- Virtual time ----

TEST_CASE("the mean, eligibility, placement and the limit on lag") {
  Pair story({}, {}, {.nice = 5});
  const TaskId third = story.Create("third");
  story.Block(story.b);
  story.Block(third);
  story.RunUntil(1ms);
  story.State(story.b).lag = -2'260'486;
  story.Wake(story.b);
  CHECK(story.State(story.a).vruntime.ns() == 1'000'000);
  CHECK(story.State(story.b).vruntime.ns() == 4'000'000);
  CHECK(story.queue().mean().ns() == 1'739'514);
  CHECK(story.queue().IsEligible(story.State(story.a)));
  CHECK_FALSE(story.queue().IsEligible(story.State(story.b)));
  CHECK(story.queue().LagOf(story.State(story.b)) == -2'260'486);
  CHECK(story.queue().LagLimitOf(story.State(story.b)) == 4'279'403);

  story.State(third).lag = 300'000;
  story.Wake(third);
  CHECK(story.Times(third) == "1213466/1913466");
  CHECK(story.queue().LagLimitOf(story.State(third)) == 1'400'000);
  Pair slow({.hz = 250});
  CHECK(slow.queue().LagLimitOf(slow.State(slow.a)) == 4'000'000);
}

TEST_CASE("the running mean equals one that is summed afresh") {
  struct Member {
    int64_t time;
    int64_t weight;
  };
  Random random(1);
  std::vector<Member> members;
  eevdf::WeightedMean mean;
  for (int step = 0; step < 5000; ++step) {
    if (random.Between(0, 4) >= std::ssize(members)) {
      members.push_back({random.Between(-1000, 1000), random.Between(1, 4)});
      mean.Add(fair::VirtualTime(members.back().time), members.back().weight);
    } else if (members.size() > 1 && random.Between(0, 1) == 0) {
      mean.Remove(fair::VirtualTime(members.front().time), members.front().weight);
      members.erase(members.begin());
    } else {
      members.back().time += 7;
      mean.Advance(7, members.back().weight);
    }
    int64_t above_mean = 0;
    int64_t total_weight = 0;
    for (const Member& member : members) {
      above_mean += member.weight * (member.time - mean.value().ns());
      total_weight += member.weight;
    }
    REQUIRE((above_mean >= 0 && above_mean < total_weight));
  }
}

TEST_CASE("queries make no charge, so they end no slice") {
  Pair story;
  story.RunUntil(900us);
  story.core().PriorityOf(story.a);
  story.core().UsageEstimateOf(story.a);
  CHECK(story.core().DumpPlugin() == Has("vruntime 0, deadline 350000, lag 0, protected"));
  CHECK(story.At(900us) == "A: 0/350000, 0/350000");
}

// ---- Fork, wake and exit ----

TEST_CASE("a child starts at the mean with half of its parent's slice") {
  Pair story({}, {.attributes = {"slice=4ms"}}, {.attributes = {"slice=10ms"}});
  story.RunUntil(600us);
  CHECK(story.Times(story.Fork(story.a, "child")) == "300000/2300000");
}

TEST_CASE("the wake-up of even a batch task ends an overdue slice") {
  Pair story({}, {}, {.policy = kBatch});
  story.Block(story.b);
  story.Create("waiting");
  story.RunUntil(500us);
  story.Wake(story.b);
  CHECK(story.Running() == "waiting");
}

TEST_CASE("a batch task does not preempt, though it is the best") {
  for (const Policy policy : {Policy{}, kBatch}) {
    Pair story(kLongSlices, {}, {.policy = policy, .attributes = {"slice=1ms"}});
    story.Block(story.b);
    story.RunUntil(500us);
    story.Wake(story.b);
    CHECK(story.Running() == (policy == kBatch ? "A" : "B"));
  }
}

TEST_CASE("any other task ends the protection of one with the idle policy") {
  Pair story(kLongSlices, {.policy = kIdle}, {.policy = kBatch});
  story.Block(story.b);
  story.RunUntil(500us);
  story.Wake(story.b);
  CHECK(story.Running() == "B");
}

TEST_CASE("a task that exits in debt leaves at once, even if it was delayed") {
  for (const bool delayed : {false, true}) {
    Pair story;
    story.RunUntil(600us);
    if (delayed) story.Block(story.a);
    story.Exit(story.a);
    CHECK(story.queue().members() == 1);
    CHECK(story.queue().mean().ns() == 0);
  }
}

// ---- Yield and changes ----

TEST_CASE("a task that is ineligible, or alone, loses nothing by yielding") {
  Pair story;
  story.RunUntil(200us);
  story.core().Yield(story.a);
  CHECK(story.At(200us) == "B: 200000/350000, 0/350000");
  story.Exit(story.a);
  story.core().Yield(story.b);
  story.Settle();
  CHECK(story.Times(story.b) == "0/350000");
}

TEST_CASE("a directed yield runs its target, if that is eligible") {
  for (const std::string flag : {"on", "off"}) {
    Pair story({.tunables = {"pick_buddy=" + flag}});
    const TaskId target = story.Create("target");
    story.RunUntil(200us);
    story.queue().MarkNext(story.State(target));
    story.core().Yield(story.a);
    CHECK(story.Running() == (flag == "on" ? "target" : "B"));
  }
}

TEST_CASE("a running task gives way if its nice goes up, but not down") {
  for (const int nice : {1, -1}) {
    Pair story;
    story.RunUntil(200us);
    story.core().Renice(story.a, nice);
    CHECK(story.Running() == (nice > 0 ? "B" : "A"));
  }
}

TEST_CASE("the renice of a sleeper keeps the real time that it is owed") {
  Pair story;
  story.SleepAt(1500us, story.b, 1s);
  story.core().Renice(story.b, 5);
  CHECK(story.State(story.b).lag == 250'000 * 1024 / 335);
}

TEST_CASE("a new slice is clamped, and first shapes the next deadline") {
  Pair story;
  story.Settle();
  story.SetAttribute(story.a, "slice=500h");
  CHECK(story.At(0ms) == "A: 0/350000, 0/350000");
  CHECK(story.At(1ms) == "B: 1000000/101000000, 0/350000");
  story.SetAttribute(story.b, "slice=1ns");
  CHECK(story.State(story.b).slice_ns == 100'000);
  story.SetAttribute(story.b, "slice=0s");
  CHECK(story.State(story.b).slice_ns == 700'000);
}

TEST_CASE("a slice does not change a hog's share") {
  const RunResult result = Run("eevdf", R"(
    duration = "60s"
    task = [{ name = "plain", do = ["run forever"] },
            { name = "long", attributes.slice = "50ms", do = ["run forever"] }])");
  CHECK(CpuPercent(result, "long") == Near(50, 0.1));
}

// ---- Several CPUs ----

const DriverOptions kTwoCpus{.machine = {.cpus = 2}, .tunables = {"tunable_scaling=0"}};

TEST_CASE("a delayed task wakes where it is, though another CPU is idle") {
  Pair story(kTwoCpus, {.cpus = {0}}, {.cpus = {0}});
  story.SleepAt(600us, story.a, 200us);
  story.Pin(story.a, {0, 1});
  story.RunUntil(800us);
  CHECK(story.Running(1) == "idle");
  CHECK(story.Reasons().back() == Has("A: not eligible"));
}

TEST_CASE("a task that moves takes its lag and the distance to its deadline") {
  Pair story(kTwoCpus, {.cpus = {0}}, {.cpus = {0}});
  story.Create("there", {.cpus = {1}});
  story.RunUntil(300us);
  story.Pin(story.b, {1});  // with a lag of 150 us, which placement doubles
  CHECK(story.Times(story.b) == "0/350000");
  CHECK(story.queue(1).LagOf(story.State(story.b)) == 150'000);
}

TEST_CASE("a delayed task that moves stays delayed") {
  Pair story(kTwoCpus, {.cpus = {0}}, {.cpus = {0}});
  story.Create("there", {.cpus = {1}});
  story.SleepAt(300us, story.a, 1s);
  story.Pin(story.a, {1});
  CHECK(story.Times(story.a) == "delayed 600000/650000");
  CHECK(story.queue(1).run_queue().delayed_members() == 1);
}

TEST_CASE("a task that is barred and then delayed in one instant wakes on an allowed CPU") {
  Pair story(kTwoCpus, {.cpus = {0}}, {.cpus = {0}});
  story.RunUntil(300us);
  story.Pin(story.a, {1});
  story.Block(story.a);
  story.Wake(story.a);
  CHECK(story.CpuOf(story.a) == 1);
}

// ---- Feature switches ----

DriverOptions Without(const std::string& feature) { return {.tunables = {feature + "=off"}}; }

TEST_CASE("without place_lag, a task joins at the mean") {
  Pair story(Without("place_lag"));
  story.SleepAt(1500us, story.b, 2200us);
  CHECK(story.At(3700us) == Has(", 3200000/3900000"));
}

TEST_CASE("without place_deadline_initial, a new task has a whole slice") {
  CHECK(Pair(Without("place_deadline_initial")).At(0ms) == "A: 0/700000, 0/700000");
}

TEST_CASE("without place_rel_deadline, a changed task has a fresh deadline") {
  Pair story(Without("place_rel_deadline"));
  story.core().SetPolicy(story.b, kBatch);
  CHECK(story.At(0ms) == "A: 0/350000, 0/700000");
}

TEST_CASE("without delay_dequeue, a task sleeps with its debt") {
  Pair story(Without("delay_dequeue"));
  CHECK(story.SleepAt(600us, story.a, 1s) == "B: left with -300000, 0/350000");
}

TEST_CASE("without delay_zero, a delayed task keeps what it gains") {
  Pair story(Without("delay_zero"));
  story.SleepAt(600us, story.a, 1s);
  CHECK(story.At(2ms) == "B: left with 400000, 1400000/2100000");
}

TEST_CASE("an earlier deadline breaks protection by preempt_short, or without run_to_parity") {
  const auto after_waking = [](const std::vector<std::string>& tunables) {
    Pair story({.tunables = tunables}, {.attributes = {"slice=10ms"}});
    story.Block(story.b);
    story.RunUntil(500us);
    story.Wake(story.b);
    return story.Running();
  };
  CHECK(after_waking({}) == "B");
  CHECK(after_waking({"preempt_short=off"}) == "A");
  CHECK(after_waking({"preempt_short=off", "run_to_parity=off"}) == "B");
  CHECK(after_waking({"wakeup_preemption=off"}) == "A");
}

}  // namespace
}  // namespace plugsched
