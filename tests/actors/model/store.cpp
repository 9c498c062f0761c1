#include "tests/actors/model/store.hpp"

namespace plumb::model {
namespace {

/// A checkpoint has no status subresource, so its status counts towards its generation.
bool starts_generation(const Stored& before, const Document& after) {
  const auto* const field =
      before.address.plural == kube::kinds::checkpoint.plural ? "status" : "spec";
  return after.contains(field) != before.document.contains(field) ||
         (after.contains(field) && after[field] != before.document[field]);
}

/// Go prints a real number below 1e21 without an exponent.
std::string as_go_prints(std::string json) {
  constexpr std::string_view field = R"("totalWeight":)";
  for (auto at = json.find(field); at != std::string::npos; at = json.find(field, at)) {
    at += field.size();
    std::size_t length = 0;
    const double value = std::stod(json.substr(at), &length);
    if (value >= 1e15 && value < 1e21) json.replace(at, length, fmt::format("{:.0f}", value));
  }
  return json;
}

}  // namespace

StoredPtr Store::find(const Address& address) const {
  const auto found = objects_.find(address);
  return found == objects_.end() ? nullptr : found->second;
}

std::vector<StoredPtr> Store::list(const Address& collection) const {
  std::vector<StoredPtr> found;
  for (auto at = objects_.lower_bound({collection.plural});
       at != objects_.end() && at->first.plural == collection.plural; ++at) {
    if (collection.contains(at->first)) found.push_back(at->second);
  }
  return found;
}

StoredPtr Store::put(const Address& address, Document document) {
  auto before = find(address);
  auto& metadata = document["metadata"];
  metadata["name"] = address.name;
  if (!address.ns.empty()) metadata["namespace"] = address.ns;
  if (before) {
    for (const auto* field : {"uid", "creationTimestamp", "generation", "resourceVersion"}) {
      metadata[field] = before->document["metadata"][field];
    }
    if (document == before->document) return before;
    if (starts_generation(*before, document)) {
      metadata["generation"] = metadata["generation"].get<std::int64_t>() + 1;
    }
  } else {
    metadata["uid"] = fmt::format("uid-{}", version_);
    metadata["creationTimestamp"] = kube::format_time(time_.now());
    metadata["generation"] = 1;
  }
  auto after = objects_[address] = seal(address, std::move(document));
  publish({before, after});
  return after;
}

void Store::merge(const Address& address, std::string_view patch) {
  auto document = objects_.at(address)->document;
  document.merge_patch(Document::parse(patch));
  put(address, std::move(document));
}

void Store::erase(const Address& address) {
  const auto erased = objects_.extract(address);
  if (erased) publish({erased.mapped(), seal(erased.key(), erased.mapped()->document), true});
}

void Store::compact() { revisions_.clear(); }

void Store::restore(const Address& collection, const std::vector<StoredPtr>& snapshot) {
  was_restored_ = true;
  for (const auto& object : list(collection)) objects_.erase(object->address);
  for (const auto& object : snapshot) objects_[object->address] = object;
  version_ += 1000;
  compact();
}

void Store::listen(std::function<void(const Revision&)> listener) {
  listeners_.push_back(std::move(listener));
}

StoredPtr Store::seal(const Address& address, Document document) {
  document["metadata"]["resourceVersion"] = std::to_string(++version_);
  auto text = as_go_prints(document.dump());
  return std::make_shared<const Stored>(
      Stored{address, std::move(document), std::move(text), version_});
}

void Store::publish(const Revision& revision) {
  revisions_.push_back(revision);
  for (const auto& listener : listeners_) listener(revision);
}

}  // namespace plumb::model
