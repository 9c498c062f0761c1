#pragma once

#include <cstdint>

namespace plumb::kube {

/// SplitMix64's mixing function, which turns a counter into random bits. It has no collisions.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  return (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
}

}  // namespace plumb::kube
