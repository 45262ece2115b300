// This test only parses the BPF program. tools/ci/check-daemon loads it, in a guest.
#include <bpf/libbpf.h>

#include "framework/live/daemon/sched_ext/loaded_relay.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("the BPF program has what its loader looks for, and agrees on what they share") {
  const std::shared_ptr<bpf_object> object = OpenRelayObject();
  REQUIRE(object != nullptr);
  const auto map = [&](const char* name) {
    const bpf_map* found = bpf_object__find_map_by_name(object.get(), name);
    REQUIRE_MESSAGE(found != nullptr, name);
    return found;
  };
  CHECK(bpf_map__type(map("relay")) == BPF_MAP_TYPE_STRUCT_OPS);
  CHECK(bpf_map__type(map("events")) == BPF_MAP_TYPE_RINGBUF);
  CHECK(bpf_map__value_size(map(".rodata")) == sizeof(RelayConfig));
  CHECK(bpf_map__value_size(map(".bss")) == sizeof(RelayState));
  for (const char* name : {"OnInit", "Kick"})
    CHECK(bpf_object__find_program_by_name(object.get(), name) != nullptr);
}

}  // namespace
}  // namespace plugsched
