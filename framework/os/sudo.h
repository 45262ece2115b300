// Finds the user behind sudo, so that commands and output files can belong to that user.
#pragma once

#include <sys/types.h>

#include <optional>

namespace plugsched {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
};

// Who ran sudo, if that is how this process became root.
std::optional<User> SudoCaller();

}  // namespace plugsched
