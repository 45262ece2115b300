// Unit tests of my_scheduler. Each test takes the real core through a few events, such as creating,
// blocking and waking tasks, and then checks what ran. The program's argument is the plugin file.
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

void EqualHogsShareACpu(const std::string& plugin) {
  Driver driver(plugin);
  const TaskId first = driver.Create("first");
  const TaskId second = driver.Create("second");
  driver.RunFor(seconds(10));
  Expect(driver.CpuTime(first) > seconds(4), "the first hog gets about half of the CPU");
  Expect(driver.CpuTime(second) > seconds(4), "the second hog gets about half of the CPU");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Expect(argc == 2, "the only argument is the plugin file");
    AWokenTaskTakesAnIdleCpu(argv[1]);
    EqualHogsShareACpu(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
