// RandomSketch.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/model/random.h"
#include "framework/study/generate/sketch.h"

namespace plugsched {
namespace {

// Draws are made one to a statement, since the order of a call's arguments is not fixed.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {
    const std::vector<int> sizes{1, 2, 1, 3, 4, 8, 2, 6, 16, 12, 64, 5};
    sketch_.cpus = sizes[seed % sizes.size()];
  }

  Sketch Generate() {
    AddMachine();
    for (int64_t kind = 0, kinds = Number(2, 6); kind < kinds; ++kind)
      AddTask(absl::StrCat("t", kind));
    const std::string kind = Choice({"\"process\"", "\"thread\""});
    sketch_.tasks.push_back({"child", 0, {{"kind", kind}}, {"exec", "run " + Length()}});
    for (int64_t count = Number(0, 3); count > 0; --count)
      sketch_.tasks.back().steps.push_back(LoneStep());
    sketch_.tasks.push_back(
        {"feeder", 0, {}, {"run 100us..2ms", "write data 20", "post done", "broadcast fed"}});
    if (Chance(20)) sketch_.keys["switch"] = absl::StrCat("[{ at = \"", Number(1, 200), "ms\" }]");
    if (Chance(20)) sketch_.keys["hz"] = Choice({"100", "250"});
    return sketch_;
  }

 private:
  int64_t Number(int64_t low, int64_t high) { return random_.Between(low, high); }
  bool Chance(int percent) { return Number(1, 100) <= percent; }
  std::string Choice(const std::vector<std::string>& options) {
    return options[Number(0, std::ssize(options) - 1)];
  }

  void AddMachine() {
    SketchKeys& machine = sketch_.machine;
    const int64_t per_core = Number(1, 2);
    const int64_t per_cache = per_core << Number(0, 3);
    const int64_t per_node = per_cache << Number(0, 2);
    machine["device.sda"] = "{}";
    if (Chance(70))
      machine.insert({{"cpus_per_core", absl::StrCat(per_core)}, {"smt_speed", "0.63"}});
    if (Chance(60)) machine["cpus_per_cache"] = absl::StrCat(per_cache);
    if (Chance(50)) machine["cpus_per_node"] = absl::StrCat(per_node);
    if (Chance(50)) {
      machine.insert(
          {{"switch_cost", "\"7us\""}, {"core_refill", "\"40us\""}, {"cache_lifetime", "\"9ms\""}});
    }
    if (Chance(35)) {
      std::vector<std::string> speeds(sketch_.cpus, "1");
      for (int64_t cpu = Number(0, sketch_.cpus); cpu < sketch_.cpus; ++cpu) speeds[cpu] = "0.41";
      machine["speed"] = absl::StrCat("[", absl::StrJoin(speeds, ", "), "]");
    }
  }

  std::string Length() {
    return Choice({"1ms", "2ms", "30us..900us", "exp 2ms", "5ms +- 50%", "1.37ms", "10ms..150ms"});
  }
  std::string Policy() {
    return Choice({"normal", "normal", "normal", "batch", "idle", "fifo 5", "rr 5", "rr 40"});
  }
  std::string Cpus() {
    const int64_t first = Number(0, sketch_.cpus - 1);
    const int64_t last = Chance(50) ? first : Number(first, sketch_.cpus - 1);
    return Chance(25) ? "all" : absl::StrCat(first, "-", last);
  }

  // One that needs no other task.
  std::string LoneStep() {
    const std::string target = Choice({"", "", " for t0", " for t1"});
    switch (Number(0, 11)) {
      case 0: return Choice({"yield", "exec"});
      case 1: return "disk sda " + Length();
      case 2: return "period 7ms";
      case 3: return absl::StrCat("nice ", Number(-20, 20), target);
      case 4: return "cpus " + Cpus() + target;
      case 5: return "policy " + Policy() + target;
      case 6: {
        const std::string mutex = Choice({"plain", "inherit", "kernel"});
        return absl::StrCat("lock ", mutex, "; run ", Length(), "; unlock ", mutex);
      }
      case 7: return "lock inherit; lock kernel; disk 1ms; unlock kernel; unlock inherit";
      default: {
        const std::string verb = Choice({"run", "spin", "sleep", "sleep", "disk", "net"});
        return verb + " " + Length();
      }
    }
  }

  void AddTask(const std::string& name) {
    SketchTask task{name, static_cast<int>(Number(1, 2 + sketch_.cpus / 3))};
    task.keys["repeat"] = absl::StrCat(Number(1, 12));
    if (Chance(50)) task.keys["nice"] = absl::StrCat(Number(-20, 20));
    if (Chance(25)) task.keys["policy"] = "\"" + Policy() + "\"";
    if (Chance(25)) task.keys["cpus"] = "\"" + Cpus() + "\"";
    if (Chance(25)) task.keys["start"] = "\"0..200ms\"";
    if (Chance(10)) task.keys["kind"] = "\"kernel\"";
    task.steps.push_back("run " + Length());
    for (int64_t count = Number(0, 5); count > 0; --count) {
      task.steps.push_back(Chance(70)
                               ? LoneStep()
                               : Choice({"fork child", "fork child max 3", "fork child; join",
                                         "fork feeder; read data 20; take done", "barrier " + name,
                                         "fork feeder; read data 20; wait fed", "kill t1"}));
    }
    sketch_.tasks.push_back(task);
  }

  Random random_;
  Sketch sketch_;
};

}  // namespace

Sketch RandomSketch(uint64_t seed) { return Generator(seed).Generate(); }

}  // namespace plugsched
