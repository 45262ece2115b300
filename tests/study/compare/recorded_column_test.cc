// compare --recorded.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// The traced kernel woke b at once, but left the CPU to a until a had done its 30 ms. b then ran
// for 2 ms, so it finished at 32 ms.
struct BesideRecording : Shell {
  BesideRecording() {
    Write("t.trace", R"(
<idle>-0 [000] 1.000000: sched_wakeup: comm=a pid=10 prio=120 target_cpu=000
<idle>-0 [000] 1.000000: sched_wakeup: comm=b pid=11 prio=120 target_cpu=000
<idle>-0 [000] 1.000000: sched_switch: swapper:0 [120] R ==> a:10 [120]
a-10 [000] 1.030000: sched_switch: a:10 [120] X ==> b:11 [120]
b-11 [000] 1.032000: sched_switch: b:11 [120] X ==> swapper:0 [120]
)");
  }

  std::string Compare(const std::string& words) const {
    return Output(command + words + " | tr -s ' \\n' ' '");
  }

  const std::string command =
      "plugsched compare t.trace cpusched=round_robin,cfs --recorded --seeds 3 ";
};

TEST_CASE_FIXTURE(BesideRecording, "the recording is a column of every format") {
  const std::string text = Compare("--html page.html");
  CHECK(text == Has{" recorded round_robin cfs whole run real time 32.0ms "});
  CHECK(text == Has{" b finish 32.0ms "});
  CHECK(Read("page.html") == Has{"what the traced kernel did"});
  const std::string json = Compare("--goal finish:b --format json");
  CHECK(json == Has{R"("host": "recorded")"});
  CHECK(json == Has{R"("recorded_goal": 32000000)"});
  CHECK(Compare("--format csv") == Has{" recorded,1,1,32000000,b,"});
  CHECK(Compare("--goal finish:b --format csv") == Has{" ,recorded,finish:b,32000000,"});
}

TEST_CASE_FIXTURE(BesideRecording, "the recording stays as it was, and is not ranked") {
  const std::string text = Compare("--goal finish:b --cpus 2 --what-if 'a: nice 19'");
  CHECK(text == Has{"did on its own 1 CPU, with no what-if. It is not ranked."});
  CHECK(text == Has{" - recorded 32.0ms not ranked "});
}

TEST_CASE_FIXTURE(BesideRecording, "a recording that cannot be set beside the columns is refused") {
  CHECK(Refusal(command + "--duration 10ms") == Has{"covers the whole trace"});
  CHECK(Refusal("plugsched compare t.trace cpusched=recorded:cfs --recorded") ==
        Has{"another label"});
  CHECK(Refusal("plugsched compare desktop --recorded") == Has{"needs a kernel trace"});
}

}  // namespace
}  // namespace plugsched
