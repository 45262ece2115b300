#include "framework/os/sudo.h"

#include <unistd.h>

#include <cstdlib>

#include "framework/model/text.h"

namespace plugsched {

std::optional<User> SudoCaller() {
  const auto number = [](const char* name) {
    const char* text = std::getenv(name);
    return ParseInteger(text != nullptr ? text : "");
  };
  const std::optional<int64_t> uid = number("SUDO_UID");
  const std::optional<int64_t> gid = number("SUDO_GID");
  if (geteuid() != 0 || !uid || !gid || *uid <= 0) return std::nullopt;
  return User{static_cast<uid_t>(*uid), static_cast<gid_t>(*gid)};
}

}  // namespace plugsched
