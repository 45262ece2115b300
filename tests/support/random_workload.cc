#include "tests/support/random_workload.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/model/random.h"

namespace plugsched {
namespace {

int CpusFor(uint64_t seed) {
  const std::vector<int> sizes{1, 2, 1, 3, 4, 8, 2, 6, 16, 12, 64, 5};
  return sizes[seed % sizes.size()];
}

// Draws are made one to a statement, since the order of a call's arguments is not fixed.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), cpus_(CpusFor(seed)) {}

  std::string Machine() {
    std::string text = absl::StrCat("[machine]\ncpus = ", cpus_, "\ndevice.sda = {}\n");
    const int64_t per_core = Number(1, 2);
    const int64_t per_cache = per_core << Number(0, 3);
    const int64_t per_node = per_cache << Number(0, 2);
    if (Chance(70)) absl::StrAppend(&text, "cpus_per_core = ", per_core, "\nsmt_speed = 0.63\n");
    if (Chance(60)) absl::StrAppend(&text, "cpus_per_cache = ", per_cache, "\n");
    if (Chance(50)) absl::StrAppend(&text, "cpus_per_node = ", per_node, "\n");
    if (Chance(50)) text += "switch_cost = '7us'\ncore_refill = '40us'\ncache_lifetime = '9ms'\n";
    if (Chance(35)) {
      std::vector<std::string> speeds(cpus_, "1");
      for (int64_t cpu = Number(0, cpus_); cpu < cpus_; ++cpu) speeds[cpu] = "0.41";
      absl::StrAppend(&text, "speed = [", absl::StrJoin(speeds, ", "), "]\n");
    }
    return text;
  }

  std::string Workload() {
    std::string text = absl::StrCat("duration = '", cpus_ > 8 ? 400 : 1500, "ms'\n", Machine());
    text += R"(
[mutex]
inheriting.inherit = true
in_kernel.kernel = true
[[task]]
name = 'keeper'  # serves every object, so that the others come unstuck
repeat = 'forever'
do = ['sleep 3ms..9ms', 'post tokens', 'broadcast ready', 'lock plain', 'lock inheriting',
      'lock in_kernel', 'run 50us', 'unlock in_kernel', 'unlock inheriting', 'unlock plain',
      'fork child max 3']
[[task]]
name = 'feeder'
repeat = 'forever'
do = ['run 100us..300us', 'write in 3', 'sleep 2ms..20ms']
[[task]]
name = 'drain'
repeat = 'forever'
do = ['read in', 'run 30us', 'write out', 'read out 1']
[[task]]
name = 'team'
count = 3
repeat = 'forever'
do = ['run exp 1ms', 'barrier round', 'sleep 0..30ms']
[[task]]
name = 'child'
count = 0
)";
    absl::StrAppend(&text, "kind = '", Choice({"process", "thread"}), "'\n");
    absl::StrAppend(&text, "do = ['exec', ", Steps(false), "]\n");
    for (int64_t kind = Number(1, 6); kind > 0; --kind) text += Task(kind);
    return text;
  }

 private:
  int64_t Number(int64_t low, int64_t high) { return random_.Between(low, high); }
  bool Chance(int percent) { return Number(1, 100) <= percent; }
  std::string Choice(const std::vector<std::string>& options) {
    return options[Number(0, std::ssize(options) - 1)];
  }

  std::string Length() {
    return Choice({"1ms", "2ms", "30us..900us", "exp 2ms", "5ms +- 50%", "1.37ms", "10ms..150ms"});
  }
  std::string Policy() {
    return Choice({"normal", "normal", "normal", "batch", "idle", "fifo 5", "rr 5", "rr 40"});
  }
  std::string Cpus() {
    const int64_t first = Number(0, cpus_ - 1);
    const int64_t last = Chance(50) ? first : Number(first, cpus_ - 1);
    return Chance(25) ? "all" : absl::StrCat(first, "-", last);
  }

  std::string Step(bool may_fork) {
    const std::string target = Choice({"", "", " for team", " for t1", " for child"});
    switch (Number(0, 13)) {
      case 0: return "'yield'";
      case 1: return "'disk sda " + Length() + "'";
      case 2: return "'period 7ms'";
      case 3: return absl::StrCat("'nice ", Number(-20, 20), target, "'");
      case 4: return "'cpus " + Cpus() + target + "'";
      case 5: return "'policy " + Policy() + target + "'";
      case 6:
        return Choice({"'take tokens'", "'wait ready'", "'read in'", "'write in 5'", "'exec'"});
      case 7: return may_fork ? Choice({"'fork child max 4'", "'fork child', 'join'"}) : "'yield'";
      case 8: {
        const std::string mutex = Choice({"plain", "inheriting", "in_kernel"});
        return absl::StrCat("'lock ", mutex, "', 'run ", Length(), "', 'unlock ", mutex, "'");
      }
      case 9:
        return "'lock inheriting', 'lock in_kernel', 'disk 1ms', 'unlock in_kernel', "
               "'unlock inheriting'";
      default: {
        const std::string verb = Choice({"run", "spin", "sleep", "sleep", "disk", "net"});
        return "'" + verb + " " + Length() + "'";
      }
    }
  }

  std::string Steps(bool may_fork) {
    std::string steps = "'run " + Length() + "'";
    for (int64_t count = Number(0, 5); count > 0; --count) steps += ", " + Step(may_fork);
    return steps;
  }

  std::string Task(int64_t kind) {
    std::string text = absl::StrCat("[[task]]\nname = 't", kind, "'\n");
    absl::StrAppend(&text, "count = ", Number(1, 1 + cpus_ / 2), "\n");
    absl::StrAppend(&text, "repeat = ", Choice({"'forever'", "'forever'", "9"}), "\n");
    absl::StrAppend(&text, "nice = ", Chance(50) ? 0 : Number(-20, 20), "\n");
    if (Chance(25)) absl::StrAppend(&text, "policy = '", Policy(), "'\n");
    if (Chance(25)) absl::StrAppend(&text, "cpus = '", Cpus(), "'\n");
    if (Chance(25)) text += "start = '0..200ms'\n";
    if (Chance(10)) text += "kind = 'kernel'\n";
    return text + "do = [" + (Chance(15) ? "'run forever'" : Steps(true)) + "]\n";
  }

  Random random_;
  int cpus_;
};

}  // namespace

std::string RandomWorkload(uint64_t seed) { return Generator(seed).Workload(); }

std::string RandomMachine(uint64_t seed) { return Generator(seed).Machine(); }

}  // namespace plugsched
