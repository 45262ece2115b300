#include "framework/live/daemon/boot_line.h"

#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("a boot line is read as the kernel reads it") {
  const BootLine line = ParseBootLine(
      "ro  cpusched=cfs i915.modeset=0 x=\"a cpusched=no\" cpusched=ule\tule.slice=\"4\" -- "
      "cpusched=4bsd\n");
  CHECK(line.scheduler == "ule");
  const std::vector<Setting> tunables = TunablesOf("ule", line.dotted);
  REQUIRE(tunables.size() == 1);
  CHECK(tunables[0].name + "=" + tunables[0].value == "slice=4");
  CHECK(ParseBootLine("cpusched=ule\n").scheduler == "ule");
  CHECK_FALSE(ParseBootLine("quiet cpusched nocpusched=ule \"").scheduler);
}

}  // namespace
}  // namespace plugsched
