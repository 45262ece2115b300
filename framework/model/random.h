// Random numbers that are the same on every machine and in every build. Neither Abseil nor the
// standard distributions promise that. The generator is SplitMix64, and uses no floating point.
#pragma once

#include <cstdint>
#include <string_view>

namespace plugsched {

// One stream of random numbers.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed), state_(seed) {}

  uint64_t Next() { return Mix(state_ += kIncrement); }

  // Uniform over low..high, both included.
  int64_t Between(int64_t low, int64_t high);

  // Exponentially distributed, with this mean.
  int64_t Exponential(int64_t mean);

  // The next two functions work on fractions, in which this number stands for 1.
  static constexpr int64_t kOne = int64_t{1} << 24;

  // Normally distributed, with mean 0 and standard deviation 1.
  int64_t Normal();

  // Returns value * e^power, or `largest` if that is less.
  static int64_t TimesExp(int64_t value, int64_t power, int64_t largest);

  // Returns an independent stream. The new stream depends on `key` and on this stream's seed, but
  // not on how many numbers have been drawn.
  Random Branch(uint64_t key) const { return Random(Mix(Mix(seed_ + kIncrement) ^ key)); }
  Random Branch(std::string_view key) const;

 private:
  static constexpr uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t seed_;
  uint64_t state_;
};

}  // namespace plugsched
