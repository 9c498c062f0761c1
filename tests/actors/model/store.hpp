#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "kube/api/kinds.hpp"
#include "tests/actors/model/timeline.hpp"

namespace plumb::model {

using Document = nlohmann::json;

/// An object, or without a name a collection. Its plural alone tells a kind.
struct Address {
  std::string plural;
  std::string ns;
  std::string name;

  auto operator<=>(const Address&) const = default;

  bool contains(const Address& object) const {
    return plural == object.plural && (ns.empty() || ns == object.ns) &&
           (name.empty() || name == object.name);
  }
};

inline Address address_of(const kube::Kind& kind, std::string name = "", std::string ns = "shop") {
  return {std::string{kind.plural}, std::move(ns), std::move(name)};
}

struct Stored {
  Address address;
  Document document;
  std::string text;
  std::uint64_t version = 0;
};

using StoredPtr = std::shared_ptr<const Stored>;

struct Revision {
  /// Null for a new object.
  StoredPtr before;
  /// For a deletion, the object's last state.
  StoredPtr after;
  bool is_deletion = false;
};

/// Stands for etcd: the objects, and their revisions since the last compaction.
class Store {
 public:
  explicit Store(const Timeline& time) : time_(time) {}

  StoredPtr find(const Address& address) const;
  std::vector<StoredPtr> list(const Address& collection) const;

  /// Creates or replaces, and fills in the metadata. A write that changes nothing is no revision.
  StoredPtr put(const Address& address, Document document);
  /// Applies a merge patch to an object that exists.
  void merge(const Address& address, std::string_view patch);
  void erase(const Address& address);

  /// As when etcd is restored with its revision raised: nobody is told, and watches expire.
  void restore(const Address& collection, const std::vector<StoredPtr>& snapshot);
  bool was_restored() const { return was_restored_; }

  void compact();
  std::uint64_t version() const { return version_; }
  std::uint64_t compacted_version() const { return version_ - revisions_.size(); }
  const std::deque<Revision>& revisions() const { return revisions_; }

  /// A listener must not write to the store.
  void listen(std::function<void(const Revision&)> listener);

 private:
  StoredPtr seal(const Address& address, Document document);
  void publish(const Revision& revision);

  const Timeline& time_;
  std::map<Address, StoredPtr> objects_;
  std::deque<Revision> revisions_;
  std::uint64_t version_ = 1;
  std::vector<std::function<void(const Revision&)>> listeners_;
  bool was_restored_ = false;
};

}  // namespace plumb::model
