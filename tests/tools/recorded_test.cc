// --recorded, and the doubts about a replay, as the program's users meet them.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Recordings : Shell {
  Recordings() {
    Output("cp '" SOURCE_DIR "'/tests/trace/recordings/* configs/traces/build.trace .");
  }
};

TEST_CASE_FIXTURE(Recordings, "a replay in doubt says so first, and shows the recorded figures") {
  const std::string text = Output("plugsched run redis-xz.trace.gz cpusched=eevdf");
  CHECK(text.starts_with("This result is in doubt, because"));
  const size_t row = text.find("\nredis-server");
  CHECK(text.substr(row, text.find('\n', row + 1) - row) == Has{" 19.4ms"});
  CHECK(Output("plugsched explain autogroup.trace.gz --html page") == Has{"is in doubt, because"});
  CHECK(Read("page") == Has{"%CPU recorded"});
  CHECK(Output("plugsched run autogroup.trace.gz --format json") == Has{"\"busy_tasks\""});
}

TEST_CASE_FIXTURE(Recordings, "--recorded gives the kernel's own schedule in every form") {
  const std::string run = "plugsched run quota-8-of-100ms.ftrace.txt --recorded ";
  CHECK(Output(run + "--html page --trace again") == Has{"elapsed 408ms"});
  CHECK(Read("page") == Has{"In the recording, burn waited 368ms"});
  CHECK(Output("plugsched run again --recorded") == Has{"elapsed 408ms"});
  CHECK(Output(run + "--format json") == Has{"\"host\": \"recorded\""});
  CHECK(Output(run + "--format csv") == Has{"\nrecorded,1,1,408000000,burn,"});
  CHECK(Output(run + "--top 50ms --format csv") == Has{"\n50000000,burn,throttled,"});
  CHECK(Output("plugsched explain cyclictest.trace.gz --recorded") == Has{"ran other-"});
}

TEST_CASE_FIXTURE(Recordings, "explain replays a trace under the model of its kernel") {
  CHECK(Output("plugsched explain build.trace") == Has{"build.trace: eevdf on"});
  CHECK(Output("plugsched explain build.trace") == Has{"--recorded"});
  CHECK(Output("plugsched explain build.trace cpusched=ule") == Has{"build.trace: ule on"});
}

TEST_CASE_FIXTURE(Recordings, "--recorded refuses a workload, and whatever would change the run") {
  for (const std::string verb : {"plugsched run --recorded ", "plugsched explain --recorded "}) {
    CHECK(Refusal(verb + "desktop") == Has{"needs a kernel trace"});
    for (const char* option :
         {"--cpus 2", "cpusched=ule", "ule.slice=4", "--what-if 'cc1: nice 1'"})
      CHECK(Refusal(verb + "build.trace " + option) == Has{"cannot apply"});
  }
}

}  // namespace
}  // namespace plugsched
