// Tests the readers of the kernel's files, on files that are made up.
#include <sstream>

#include "framework/live/perf/cgroup_files.h"
#include "framework/live/perf/kernel_symbols.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// A machine's /proc and cgroup file system, in which thread 7 is in an autogroup at nice 5.
struct FakeMachine : Shell {
  CgroupFiles With(const std::string& mount, const std::string& cgroups) const {
    Write("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mount + "\n");
    Write("proc/self/cgroup", cgroups);
    Write("proc/7/cgroup", cgroups);
    Write("proc/7/autogroup", "/autogroup-12 nice 5\n");
    Write("proc/sys/kernel/sched_autogroup_enabled", "1\n");
    return CgroupFiles(Output("pwd | tr -d '\\n'"));
  }

  const std::string version2 = "36 20 0:31 / /cg rw shared:9 - cgroup2 cgroup2 rw";
};

TEST_CASE_FIXTURE(FakeMachine, "version 2: the nearest cgroup with a weight schedules a task") {
  Write("cg/pod/cpu.weight", "39\n");
  Write("cg/pod/cpu.max", "max 100000\n");
  Write("cg/pod/web/cpu.weight", "100\n");
  Write("cg/pod/web/cpu.max", "8000 100000\n");
  Write("cg/pod/web/cpu.max.burst", "2000\n");
  CgroupFiles files = With(version2, "0::/pod/web/leaf\n");
  CHECK(files.GroupOf(7) == "/pod/web");
  CHECK(files.GroupOf(8) == "");
  const std::vector<CgroupSpec> groups = files.Groups();
  REQUIRE(groups.size() == 2);
  CHECK(groups[0].weight == 39);
  CHECK_FALSE(groups[0].max);
  CHECK(groups[1].max == Bandwidth{8ms, 100ms});
  CHECK(groups[1].burst == 2ms);
  CHECK(files.CountChanged() == 0);
  Write("cg/pod/cpu.idle", "1\n");
  CHECK(files.CountChanged() == 1);
}

TEST_CASE_FIXTURE(FakeMachine, "a task that no cgroup schedules is in its autogroup") {
  CgroupFiles files = With(version2, "0::/user.slice\n");
  CHECK(files.GroupOf(7) == "/autogroup-12");
  REQUIRE(files.Groups().size() == 1);
  CHECK(files.Groups().front().weight == 33);  // nice 5 weighs 335 of 1024
}

TEST_CASE_FIXTURE(FakeMachine, "the quota of a container's own cgroup is found") {
  Write("cg/cpu.weight", "100\n");
  Write("cg/cpu.max", "150000 100000\n");
  CgroupFiles files = With(version2, "0::/\n");
  CHECK(files.GroupOf(7) == "/container");
  REQUIRE(files.Groups().size() == 1);
  CHECK(files.Groups().front().max == Bandwidth{150ms, 100ms});
}

TEST_CASE_FIXTURE(FakeMachine, "version 1: shares become a weight, under a partial mount") {
  Write("c g/cpu.shares", "512\n");
  Write("c g/cpu.cfs_quota_us", "50000\n");
  Write("c g/cpu.cfs_period_us", "100000\n");
  CgroupFiles files =
      With(version2 + "\n37 20 0:32 /docker/f0 /c\\040g ro - cgroup cgroup rw,cpu,cpuacct",
           "4:cpuset:/a\n3:cpu,cpuacct:/docker/f0\n0::/b\n");
  CHECK(files.GroupOf(7) == "/docker/f0");
  REQUIRE(files.Groups().size() == 1);
  CHECK(files.Groups().front().weight == 50);
  CHECK(files.Groups().front().max == Bandwidth{50ms, 100ms});
}

TEST_CASE("a kernel stack names its system call") {
  std::istringstream text(
      "1000 T schedule\n2000 t do_nanosleep\n3000 T __arm64_sys_restart_syscall\n"
      "4000 t ksys_read.isra.0\n5000 T x64_sys_call\n6000 T do_syscall_64\n");
  const KernelSymbols symbols(text);
  const auto call_on = [&](const std::vector<uint64_t>& stack) {
    return symbols.CallOn({reinterpret_cast<const char*>(stack.data()), 8 * stack.size()});
  };
  CHECK(call_on({0x1010, 0x4010, 0x5010, 0x6010}).name == "read");
  CHECK(call_on({0x1010, 0x4010}).call == WaitOutcome::Call::kWait);
  CHECK(call_on({0x1010, 0x2010, 0x3010}).call == WaitOutcome::Call::kSleep);
  CHECK(call_on({0x1010, 0x6010}).call == WaitOutcome::Call::kUnknown);
  std::istringstream hidden("0000 T schedule\n");
  CHECK(KernelSymbols(hidden).empty());
}

}  // namespace
}  // namespace plugsched
