// What every test file needs: doctest, time literals, and readable values in failures.
#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/task.h"
#include "framework/model/time.h"

template <class Count, class Unit>
struct doctest::StringMaker<std::chrono::duration<Count, Unit>> {
  static String convert(plugsched::Duration duration) {
    return plugsched::FormatDuration(duration).c_str();
  }
};

template <class Item>
struct doctest::StringMaker<std::vector<Item>> {
  static String convert(const std::vector<Item>& items) {
    String text = "[";
    for (const Item& item : items) text += (text.size() > 1 ? ", " : "") + toString(item);
    return text + "]";
  }
};

namespace plugsched {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// The value, or a failed test.
template <class Value>
Value Ok(absl::StatusOr<Value> outcome) {
  REQUIRE_MESSAGE(outcome.ok(), outcome.status().ToString());
  return *std::move(outcome);
}

// The message, or a failed test.
template <class Value>
std::string ErrorOf(const absl::StatusOr<Value>& outcome) {
  REQUIRE_FALSE(outcome.ok());
  return std::string(outcome.status().message());
}

// CHECK(text == Has("part")).
struct Has {
  std::string part;

  friend bool operator==(const std::string& text, const Has& wanted) {
    return text.find(wanted.part) != std::string::npos;
  }
  friend std::ostream& operator<<(std::ostream& out, const Has& wanted) {
    return out << "...something with: " << wanted.part;
  }
};

// CHECK(share == Near(50, 0.3)).
struct Near {
  Near(double target, double within) : value(target), margin(within) {}

  friend bool operator==(double found, const Near& wanted) {
    return found >= wanted.value - wanted.margin && found <= wanted.value + wanted.margin;
  }
  friend std::ostream& operator<<(std::ostream& out, const Near& wanted) {
    return out << wanted.value << " +- " << wanted.margin;
  }

  double value;
  double margin;
};

inline double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace plugsched
