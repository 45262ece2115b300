// Traces, as the program's users meet them.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Traces : Shell {
  Traces() { Output("cp configs/traces/build.trace plain"); }
  std::string Csv(const std::string& file) const {
    return Output("plugsched run --format csv " + file);
  }
};

TEST_CASE_FIXTURE(Traces,
                  "a trace gives the same run however it was saved, and so does its import") {
  const std::string plain = Csv("plain");
  for (const std::string filter : {"gzip", "sed 's/$/ \\r/'", "iconv -t UTF-16", "tr '\\n' '\\r'",
                                   "plugsched import /dev/stdin"}) {
    Output(filter + " <plain >saved");
    CHECK_MESSAGE(Csv("saved") == plain, filter);
  }
  CHECK(Output("gzip <plain | plugsched run /dev/stdin --format csv") == plain);
}

TEST_CASE_FIXTURE(Traces, "atrace's compressed form is read") {
  // One stored deflate block of one line. The checksum is left off, so it is cut short too.
  const std::string text =
      "a-1 [000] 1.0: sched_switch: s:0 [120] R ==> a:1 [120]\na-1 [000] 1.5: sched_switch: a:1 "
      "[120] S ==> s:0 [120]\n";
  const auto size = static_cast<char>(text.size());
  Write("atrace", std::string("done\nTRACE:\nx\x01\x01") + size + '\0' + static_cast<char>(~size) +
                      '\xff' + text);
  CHECK(Output("plugsched run atrace") == Has{"elapsed 500ms recorded"});
  CHECK(Output("plugsched run atrace") == Has{"read only in part"});
}

TEST_CASE_FIXTURE(Traces, "binary traces go through their own tools") {
  Write("perf.data", "PERFILE2");
  Write("trace.dat", "\x17\x08\x44tracing6");
  for (const std::string tool : {"perf", "trace-cmd"})
    Write("bin/" + tool, "#!/bin/sh\n/bin/cat plain\n");
  Output("chmod +x bin/*");
  for (const std::string file : {"perf.data", "trace.dat"}) {
    CHECK(Output("PATH=bin build/plugsched run --format csv " + file) == Csv("plain"));
    CHECK(Refusal("PATH=none build/plugsched run " + file) == Has{"is not installed"});
  }
}

TEST_CASE_FIXTURE(Traces, "a binary trace may be compressed, or come through a pipe") {
  // This trace-cmd seeks past the magic number of its last argument, and prints what follows.
  Write("bin/trace-cmd", "#!/bin/sh\nfor last; do :; done; test -f $last && tail -c +11 $last\n");
  Write("trace.dat", "\x17\x08\x44tracing" + Read("plain"));
  Output("chmod +x bin/*; gzip -k trace.dat; mkdir tmp");
  const std::string run = "TMPDIR=tmp PATH=bin:$PATH plugsched run --format csv ";
  for (const std::string& command : {run + "trace.dat", run + "trace.dat.gz",
                                     run + "- <trace.dat.gz", "cat trace.dat | " + run + "-"})
    CHECK_MESSAGE(Output(command) == Csv("plain"), command);
  CHECK(Output("ls tmp").empty());
  CHECK(Refusal("head -c -9 trace.dat.gz | " + run + "-") == Has{"cut short"});
}

TEST_CASE_FIXTURE(Traces, "every form of result comes with the fidelity line") {
  for (const std::string verb : {"run", "compare --seeds 1", "matrix", "run --format csv",
                                 "compare --seeds 1 --format markdown", "import"}) {
    CHECK_MESSAGE(Output("plugsched " + verb + " plain 2>&1") == Has{"under eevdf at HZ 250"},
                  verb);
  }
  CHECK(Output("plugsched run plain --format json") == Has{"\"replayed_elapsed_ns\": "});
  CHECK(Refusal("plugsched run desktop --tree 1") == Has{"for traces"});
}

TEST_CASE_FIXTURE(Traces, "a goal ranks schedulers, or finds no real difference") {
  CHECK(Output("plugsched compare plain cpusched=cfs,ule --cpus 1 --goal finish") ==
        Has{"no real difference in finish"});
  Write("nice.toml",
        "task = [{ name = 'a', do = ['run 1s'] }, { name = 'b', nice = 19, do = ['run 1s'] }]");
  const std::string compare = "plugsched compare nice.toml cpusched=round_robin,cfs --goal ";
  CHECK(Output(compare + "finish:a") == Has{"Best for finish of a: cfs"});
  CHECK(Output(compare + "max:finish:a --format csv") == Has{"\n1,round_robin,"});
  CHECK(Output(compare + "'finish(b)' --format json") == Has{"\"real_difference\": false"});
  CHECK(Refusal(compare + "finnish") == Has{"did you mean \"finish\"?"});
  CHECK(Refusal(compare + "finish:c") == Has{"unknown task"});
  CHECK(Refusal(compare + "p99:a") == Has{"no run gives"});
}

}  // namespace
}  // namespace plugsched
