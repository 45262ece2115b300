// Stories about mine, told to the real core: create, tick, wake, look.
// The one argument is the plugin file.
#include <iostream>
#include <stdexcept>

#include "framework/core/driver.h"

namespace {

using plugsched::Driver;
using plugsched::TaskId;
using std::chrono::milliseconds;
using std::chrono::seconds;

void Expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("expected that " + what);
}

void AWokenTaskTakesAnIdleCpu(const std::string& plugin) {
  Driver driver(plugin, {.machine = {.cpus = 2}});
  driver.Create("hog");
  const TaskId editor = driver.Create("editor");
  driver.RunFor(milliseconds(5));
  driver.Block(editor);
  driver.RunFor(milliseconds(5));
  driver.Wake(editor);
  Expect(driver.CpuOf(editor) != plugsched::kNoCpu, "the editor runs at once");
}

void AStrongerNiceGetsMore(const std::string& plugin) {
  Driver driver(plugin);
  const TaskId strong = driver.Create("strong");
  const TaskId weak = driver.Create("weak", {.nice = 10});
  driver.RunFor(seconds(10));
  Expect(driver.CpuTime(weak) > seconds(0), "nice 10 gets some CPU time");
  Expect(2 * driver.CpuTime(strong) > 3 * driver.CpuTime(weak), "nice 0 gets half as much again");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Expect(argc == 2, "the plugin file is named");
    AWokenTaskTakesAnIdleCpu(argv[1]);
    AStrongerNiceGetsMore(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
