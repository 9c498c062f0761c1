#pragma once

#include <algorithm>
#include <vector>

#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

/// The request and the limit of one resource. Zero stands for none.
struct Allocation {
  Amount request;
  Amount limit;

  bool operator==(const Allocation&) const = default;
};

using Allocations = PerResource<Allocation>;

/// One of the four amounts in `Allocations`.
struct SizeField {
  Resource resource;
  Amount Allocation::* side;

  Amount& operator()(Allocations& size) const { return size[resource].*side; }
  Amount operator()(const Allocations& size) const { return size[resource].*side; }
  bool is_request() const { return side == &Allocation::request; }
};

inline constexpr std::array<SizeField, 4> size_fields{{{Resource::cpu, &Allocation::request},
                                                       {Resource::cpu, &Allocation::limit},
                                                       {Resource::memory, &Allocation::request},
                                                       {Resource::memory, &Allocation::limit}}};

/// A missing request equals the limit, as in a pod that the API server has stored.
inline Allocations allocations_of(const Requirements& resources) {
  Allocations size;
  for (const auto resource : all_resources) {
    const auto& requests = resources.requests[resource] ? resources.requests : resources.limits;
    size[resource] = {amount_in(requests, resource), amount_in(resources.limits, resource)};
  }
  return size;
}

inline Allocations highest(Allocations a, const Allocations& b) {
  for (const auto field : size_fields) field(a) = std::max(field(a), field(b));
  return a;
}

inline Allocations lowest(Allocations a, const Allocations& b) {
  for (const auto field : size_fields) field(a) = std::min(field(a), field(b));
  return a;
}

/// `Allocations` by container, in the order of the containers' names.
class Sizes {
 public:
  using Entry = std::pair<Name, Allocations>;

  /// Adds zeros for a new container.
  Allocations& operator[](const Name& container) {
    const auto at = std::ranges::lower_bound(entries_, container, {}, &Entry::first);
    if (at != entries_.end() && at->first == container) return at->second;
    return entries_.emplace(at, container, Allocations{})->second;
  }

  /// Zeros for an unknown container.
  Allocations of(const Name& container) const {
    const auto found = std::ranges::find(entries_, container, &Entry::first);
    return found == entries_.end() ? Allocations{} : found->second;
  }

  bool has(const Name& container) const {
    return std::ranges::count(entries_, container, &Entry::first) > 0;
  }

  void raise(const Name& container, const Allocations& least) {
    if (least != Allocations{}) (*this)[container] = highest(of(container), least);
  }

  void raise(const Sizes& least) {
    for (const auto& [container, size] : least) raise(container, size);
  }

  /// Takes each amount of `other` that is not zero.
  void overlay(const Sizes& other) {
    for (const auto& [container, size] : other) {
      for (const auto field : size_fields) {
        if (field(size).value > 0) field((*this)[container]) = field(size);
      }
    }
  }

  void erase_if(const auto& is_unwanted) { std::erase_if(entries_, is_unwanted); }

  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }

  bool operator==(const Sizes&) const = default;

 private:
  std::vector<Entry> entries_;
};

}  // namespace plumb::kube
