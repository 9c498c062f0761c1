#pragma once

#include <memory>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

class Json;

struct LeaseSpec {
  std::string holder;
  std::chrono::seconds duration{};
  std::optional<Time> acquired;
  std::optional<Time> renewed;
  std::int64_t transitions = 0;

  bool operator==(const LeaseSpec&) const = default;
};

struct Lease {
  Metadata meta;
  LeaseSpec spec;
  /// A Lease is written with an update, not a patch, so its metadata is sent back unchanged.
  std::string metadata_as_read;
};

using LeasePtr = std::shared_ptr<const Lease>;

/// Throws `DecodeError`.
Lease decode_lease(const Json& object);

/// The body that creates the Lease or, given the `stored` one, replaces that version of it.
std::string encode_lease(const ObjectKey& key, const LeaseSpec& spec, const Lease* stored);

}  // namespace plumb::kube
