// Finding, checking and starting plugins. tools/ci/check-package tries the installed product.
#include <algorithm>

#include "framework/core/plugin.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

TEST_CASE_FIXTURE(Shell, "shipped workloads and machines are found by name, from any folder") {
  CHECK(Output("mkdir far && cd far && plugsched run chew --machine big-little") ==
        Has{"on 8 CPUs"});
  CHECK(Output("cd far && plugsched matrix configs/attacks cpusched=cfs") == Has{"5 passed"});
  CHECK(Output("plugsched run build") == Has{"cc x300"});  // although there is such a folder
  CHECK(Refusal("plugsched run dekstop") == Has{"did you mean the shipped \"desktop\"?"});
}

TEST_CASE_FIXTURE(Shell, "a plugin on PLUGSCHED_PATH goes by its name, which must be its own") {
  Output("mkdir lib && cp build/tests/mine.so lib/anything.so && cp build/plugins/ule.so lib");
  CHECK(Output("PLUGSCHED_PATH=absent:lib plugsched run chew cpusched=mine mine.slice=1ms") ==
        Has{"mine (slice=1ms)"});
  CHECK(Output("PLUGSCHED_PATH=lib plugsched compare chew --seeds 1") == Has{"mine"});
  Write("lib/junk.so", "junk");
  CHECK(Output("PLUGSCHED_PATH=lib plugsched run chew cpusched=mine") == Has{"mine"});
  CHECK(Refusal("PLUGSCHED_PATH=lib plugsched run chew cpusched=junk") == Has{"not a plugin"});
  Output("cp lib/anything.so lib/junk.so");
  CHECK(Refusal("PLUGSCHED_PATH=lib plugsched list") == Has{"reuses the name mine"});
  Output(R"(LC_ALL=C sed 's/mine\x00/4bsd\x00/g' build/tests/mine.so >impostor.so)");
  CHECK(Refusal("plugsched run chew cpusched=./impostor.so") == Has{"reuses the name 4bsd"});
}

TEST_CASE_FIXTURE(
    Shell, "a plugin built against the frozen version 1 runs as it does against today's header") {
  CHECK(Output("plugsched run pipeline --cpus 2 --format json cpusched=build/tests/v1.so") ==
        Output("plugsched run pipeline --cpus 2 --format json cpusched=build/tests/unruly.so"));
}

TEST_CASE_FIXTURE(Shell, "check exits 1 on a broken rule, and saves a workload that repeats it") {
  const CommandResult result =
      (*this)("plugsched check cpusched=build/tests/buggy.so buggy.bug=keeps_blocked");
  CHECK(result.status == 1);
  const std::string command =
      "plugsched check buggy-rule.toml cpusched=build/tests/buggy.so buggy.bug=keeps_blocked";
  for (const std::string& part :
       std::vector<std::string>{"named task", "The last events", "The plugin's dump", command}) {
    CHECK(result.out == Has{part});
  }
  CHECK((*this)(command).status == 1);
  CHECK((*this)("plugsched check buggy-rule.toml cpusched=build/tests/buggy.so").status == 0);
}

TEST_CASE_FIXTURE(Shell, "new writes a project under its name, and never over anything") {
  Output("plugsched new fresh --lang c");
  CHECK(Read("fresh/fresh.c") == Has{".name = \"fresh\""});
  CHECK(Read("fresh/CMakeLists.txt") == Has{"MODULE fresh.c)"});
  CHECK(Refusal("plugsched new fresh") == Has{"exists already"});
  CHECK(Refusal("plugsched new ule") == Has{"built-in"});
  CHECK(Refusal("plugsched new 'a b'") == Has{"cannot be a scheduler's name"});
  CHECK(Refusal("plugsched new other --lang rust") == Has{"unknown language"});
}

// tools/ci/check-docs builds such a project, as it follows docs/tutorial-variant.md.
TEST_CASE_FIXTURE(Shell, "new --from copies any built-in scheduler, with all that it includes") {
  for (const Plugin& plugin : BuiltInPlugins()) {
    const std::string name = plugin.name();
    CAPTURE(name);
    Output(absl::StrCat("plugsched new my_", name, " --from ", name));
    CHECK(Read(absl::StrCat("my_", name, "/CMakeLists.txt")) ==
          Has{absl::StrCat("schedulers/", name, "/", name, ".c")});
  }
  CHECK(Output(R"(for project in my_*; do cd $project
    grep -rhoP '^#include "\Kschedulers/[^"]+' . | sort -u | xargs ls >/dev/null || echo $project
    cd ..; done)") == "");
  CHECK(Output("ls my_zaphod/schedulers") == "LICENSE\nlinux26\nspa\nzaphod\n");
  CHECK(Read("my_ule/schedulers/ule/ule.cc") ==
        Ok(ReadTextFile(SOURCE_DIR "/schedulers/ule/ule.cc")));
  CHECK(Read("my_ule/my_ule.cc") == Has{"name = \"my_ule\""});
}

TEST_CASE_FIXTURE(Shell, "new --from takes only a built-in scheduler, or else writes nothing") {
  CHECK(Refusal("plugsched new bore --from eevfd") == Has{"did you mean \"eevdf\"?"});
  CHECK(Refusal("plugsched new bore --from fair") == Has{"unknown built-in scheduler"});
  CHECK(Refusal("plugsched new bore --from ./mine.so") == Has{"holds no source"});
  CHECK(Refusal("plugsched new bore --from eevdf --lang c") == Has{"leave out --lang c"});
  CHECK(Refusal("plugsched new cfs --from eevdf") == Has{"choose another"});
  CHECK((*this)("test -e bore || test -e cfs").status == 1);
}

TEST_CASE_FIXTURE(Shell, "the tutorial's scheduler is under 100 lines, and shares by weight") {
  CHECK(std::ranges::count(Ok(ReadTextFile(SOURCE_DIR "/docs/tutorial/mine.cc")), '\n') < 100);
  Write("pair.toml", R"(
    duration = "20s"
    task = [{ name = "a", do = ["run forever"] }, { name = "b", nice = 5, do = ["run forever"] }]
    expect = [{ check = "share of a / share of b = 3.05 +- 1%" }]  # 1.25 to the fifth)");
  CHECK(Output("plugsched matrix pair.toml cpusched=build/tests/mine.so") == Has{"1 passed"});
}

TEST_CASE_FIXTURE(Shell, "completion offers verbs, options, schedulers and tunables") {
  Write("try", R"sh(eval "$(plugsched help --bash-completion)"
    COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _plugsched plugsched; echo "${COMPREPLY[0]}")sh");
  CHECK(Output("bash try 'plugsched ma'") == "matrix\n");
  CHECK(Output("bash try 'plugsched run --dur'") == "--duration\n");
  CHECK(Output("bash try 'plugsched compare x cpusched=4bsd,za'") == "4bsd,zaphod\n");
  CHECK(Output("bash try 'plugsched run x ule.intera'") == "ule.interact=\n");
}

}  // namespace
}  // namespace plugsched
