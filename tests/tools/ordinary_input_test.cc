// Tests that input is read the same however it was saved or typed, and that a refusal says why.
#include <map>

#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Ordinary : Shell {
  Ordinary() {
    Output("cp " SOURCE_DIR "/tests/stored/v1/* " SOURCE_DIR "/tests/fuzz/seeds/events.json .");
  }

  std::string Steps(const std::string& steps) const {
    Write("steps.toml", "task = [{ name = 'a', do = [" + steps + "] }]");
    return "plugsched run steps.toml --format json";
  }
};

TEST_CASE_FIXTURE(Ordinary, "every format gives the clean file's result, however it is saved") {
  const std::map<std::string, std::string> readers{
      {"workload.toml", "run \"$file\" --format csv"},
      {"machine.toml", "run study.toml --machine \"$file\" --format csv"},
      {"events.json", "run \"$file\" --format csv"},
      {"recording.trace", "run \"$file\" --format csv"},
      {"results.json", "matrix study.toml cpusched=ule --baseline \"$file\""},
      {"sweep-2.jsonl", "merge sweep-1.jsonl \"$file\" --format csv"}};
  for (const auto& [sample, words] : readers) {
    const std::string clean = Output("file=" + sample + "; plugsched " + words);
    for (const std::string saver :
         {R"(sed 's/$/\r/')", R"(tr '\n' '\r')", R"(sed '1s/^/\xef\xbb\xbf/')", R"(sed 's/$/ \t/')",
          "iconv -f utf-8 -t utf-16", "iconv -f utf-8 -t utf-16be", "gzip"}) {
      INFO(saver, " on ", Read(sample).substr(0, 40));
      CHECK(Output("file='caf\u00e9, \u65e5 =1'; " + saver + " <" + sample +
                   " >\"$file\"; LC_ALL=de_DE.UTF-8 plugsched " + words) == clean);
    }
    CHECK(Output("gzip <" + sample + " >packed; file=-; plugsched " + words + " <packed") == clean);
    CHECK(Output("file=-; cat " + sample + " | plugsched " + words) == clean);
  }
}

TEST_CASE_FIXTURE(Ordinary, "a length may be spelt in any usual way") {
  for (const std::string step :
       {"run 1.5 ms", "run 1500\u00b5s", "run 1500 \u03bcs", "Run 1.5MS", " run\t1.5ms ",
        "run 1_500us", "run 1.5 milliseconds", "run 0.0015 secs", "run 1.5\u00a0ms"}) {
    CHECK_MESSAGE(Output(Steps("'" + step + "'")) == Has{"\"run_ns\": 1500000,"}, step);
  }
}

TEST_CASE_FIXTURE(Ordinary, "what could mean two things is refused, with the cause") {
  const std::map<std::string, std::string> causes{{"run 5", "no unit"},
                                                  {"run 1,5ms", "comma"},
                                                  {"run 2m", "unknown unit"},
                                                  {"run 100us...5ms", "three dots"},
                                                  {"run 1ms\u20265ms", "three dots"},
                                                  {"run 1ms-5ms", "a range is 1ms..5ms"},
                                                  {"run 1 500us", "one plain number"}};
  for (const auto& cause : causes) {
    const std::string error = Refusal(Steps("'" + cause.first + "'"));
    CHECK(error == Has{"steps.toml:1: "});
    CHECK(error == Has{cause.second});
  }
  for (const std::string list :
       {"cfs.latency_ns=1,5ms", "cfs.latency_ns=6,12ms", "cfs.nr_migrate=1,024", "--seed 1,000"}) {
    CHECK(Refusal("plugsched sweep study.toml " + list) == Has{"could be part of a number"});
  }
  CHECK(Refusal("plugsched sweep study.toml cfs.latency_ns=100us...5ms:1ms") == Has{"three dots"});
  CHECK(Output("plugsched matrix study.toml cpusched=ule --cpus 01,02") == Has{"2 cells"});
  CHECK(Refusal("plugsched matrix study.toml --cpus 2-4") == Has{"two dots"});
}

TEST_CASE_FIXTURE(Ordinary, "a slip of the keyboard is named") {
  const std::map<std::string, std::string> advice{
      {"duration = 1s", "goes in quotes"},
      {"duration = \u201c1s\u201d", "write \" in place of \u201c"},
      {"{\"tasks\": {\"t\": {\"priority\": \u22125}}}", "write - in place of \u2212"},
      {R"({"tasks": {"t": {"run": 1,500}}})", "no comma"},
      {R"({"tasks": {"t": {"run": 15us}}})", "no unit"},
      {R"({"tasks": {"t": {"run": 1}}, "global": {"Duration": 1}})", "did you mean \"duration\"?"},
      {"task = [{ name = 'hog', do = ['yield'] }]\nvariant = [{ name = 'v', task = [{ name = 'Hog' "
       "}] }]",
       "did you mean \"hog\"?"},
      {Read("results.json"), "saved results"}};
  for (const auto& slip : advice) {
    Write("slip", slip.first);
    CHECK(Refusal("plugsched run slip") == Has{slip.second});
  }
  CHECK(Refusal("plugsched run study.toml ule.slice = 5") == Has{"no blanks around"});
  CHECK(Refusal("plugsched run study.toml \u2013duration 1s") == Has{"typographic dash"});
  CHECK((*this)(Steps("'lock db', 'unlock db', 'lock DB', 'unlock DB'")).err ==
        Has{"\"DB\" is not the same object as \"db\""});
}

TEST_CASE_FIXTURE(Ordinary, "a trace may be in colour, but not clipped") {
  CHECK(Output("grep --color=always -E 'sched_|sort|$' recording.trace | tail -n +3 | plugsched "
               "run - --format csv") == Output("plugsched run recording.trace --format csv"));
  CHECK(Refusal("cut -c -100 recording.trace >clipped; plugsched run clipped") ==
        Has{"clipped:6: this and"});
}

TEST_CASE_FIXTURE(Ordinary, "a machine may come through a pipe, although several runs use it") {
  CHECK(Output("echo cpus = 2 | plugsched matrix study.toml workload.toml cpusched=cfs "
               "--machine -") == Has{"2 cells"});
}

TEST_CASE_FIXTURE(Ordinary, "a file that a workload names as its machine is never quoted") {
  const std::string task = "[[task]]\nname = 'a'\ndo = ['run 1s']\n";
  Write("echo.toml", "machine = 'secret.env'\n" + task);
  Write("variant.toml", task + "[[variant]]\nname = 'v'\nmachine = 'secret.env'\n");
  const std::string refusal =
      ": this is not a valid machine. A file that a workload names may be private, so it is not "
      "quoted; to see the mistake, use: plugsched run desktop --machine FILE";
  for (const std::string secret : {"TOKEN=hunter2", "API_KEY = \"abc\"", "{\"key\": \"abc\"}",
                                   "cpus = \"abc\"", "cpus = 31337", "idle_exit = 'abc'", "[abc]",
                                   "device.abc = 1", "key = \u201cabc\u201d", "caf\xe9"}) {
    INFO(secret);
    Write("secret.env", "# A comment.\n" + secret + "\n");
    CHECK(Refusal("plugsched run echo.toml")
              .ends_with(" echo.toml:1: secret.env:2" + refusal + "\n"));
    CHECK(Refusal("plugsched run variant.toml")
              .ends_with(" variant.toml:6: secret.env:2" + refusal + " (in the variant \"v\")\n"));
  }

  Write("secret.env", "cpu = 4\n");
  CHECK(Refusal("plugsched run desktop --machine secret.env") ==
        Has{"secret.env:1: unknown key \"cpu\"; did you mean \"cpus\"?"});
  CHECK(Refusal("rm secret.env; plugsched run echo.toml") == Has{"no such file"});
  CHECK(Refusal("mkdir secret.env; plugsched run echo.toml") == Has{"Is a directory"});
}

TEST_CASE_FIXTURE(Ordinary, "shards go by the text of their files, which must be there to read") {
  CHECK(Output(R"(sed -i 's/$/\r/' study.toml; plugsched merge matrix-?.jsonl)") ==
        Has{"2 passed"});
  CHECK(Refusal("cat study.toml | plugsched matrix - --shard 1/2") == Has{"not in a pipe"});
  CHECK(Refusal("cat matrix-?.jsonl >both; plugsched merge both") == Has{"both:3: another shard"});
  CHECK(Refusal(
            R"(sed -i -z 's/worker"\r\n/worker" #/' study.toml; plugsched merge matrix-?.jsonl)") ==
        Has{"have changed"});
}

TEST_CASE_FIXTURE(Ordinary,
                  "a baseline follows a check that is respelt, and names one that is replaced") {
  const std::string matrix = "plugsched matrix study.toml cpusched=ule --baseline results.json";
  CHECK(Output("sed -i 's/= 30ms/= 30 MS/' study.toml; " + matrix) ==
        Has{"No cell that is in both has changed"});
  CHECK(Output("sed -i 's/cpu_time =/finish =/' study.toml; " + matrix) ==
        Has{"check gone: cpu_time = 30ms"});
  CHECK(Output(matrix + " --seed 5") == Has{"nothing was compared"});
}

}  // namespace
}  // namespace plugsched
