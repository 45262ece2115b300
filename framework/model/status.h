// Two macros that return an error to the caller. Abseil does not provide them.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define PS_RETURN_IF_ERROR(expression)                                      \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

// PS_ASSIGN_OR_RETURN(const Duration slice, ParseDuration(text));
#define PS_ASSIGN_OR_RETURN(target, expression) \
  PS_ASSIGN_OR_RETURN_VIA(PS_JOIN(outcome_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define PS_ASSIGN_OR_RETURN_VIA(outcome, target, expression) \
  auto outcome = (expression);                               \
  if (!outcome.ok()) return outcome.status();                \
  target = *std::move(outcome)
// NOLINTEND(bugprone-macro-parentheses)

#define PS_JOIN(left, right) PS_JOIN_EXPANDED(left, right)
#define PS_JOIN_EXPANDED(left, right) left##right
