#include "kube/base/yaml_builder.hpp"

#include <ranges>

#include "kube/base/json.hpp"
#include "kube/base/json_text.hpp"

namespace plumb::kube {
namespace {

/// Cannot clash with a real key, because those are stored in quotes.
constexpr std::string_view merge_mark = "<<";

}  // namespace

void YamlBuilder::open(Collection collection, std::string anchor) {
  check_depth(1);
  open_.push_back({collection, std::move(anchor)});
}

void YamlBuilder::close() {
  auto closed = std::move(open_.back());
  open_.pop_back();
  auto& json = closed.value.json;
  while (!closed.entries.empty()) {
    const auto entry = closed.entries.extract(closed.entries.begin());
    json.append(",").append(entry.key()).append(":").append(entry.mapped());
  }
  const bool is_mapping = closed.collection == Collection::mapping;
  json.replace(0, 1, is_mapping ? "{" : "[");
  json += is_mapping ? '}' : ']';
  ++closed.value.height;
  add(std::move(closed.value), closed.anchor);
}

void YamlBuilder::scalar(std::string json, const std::string& anchor) {
  add({std::move(json)}, anchor);
}

void YamlBuilder::alias(const std::string& anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) throw DecodeError{"an alias has no anchor that ends before it"};
  check_depth(found->second.height);
  charge(found->second.json.size());
  add(found->second, {});
}

bool YamlBuilder::expects_key() const {
  return !open_.empty() && open_.back().collection == Collection::mapping && !open_.back().key;
}

void YamlBuilder::merge_key() { open_.back().key = merge_mark; }

void YamlBuilder::add(Value value, const std::string& anchor) {
  if (!anchor.empty()) {
    charge(value.json.size());
    anchors_[anchor] = value;
  }
  if (open_.empty()) {
    root_ = std::move(value.json);
    return;
  }
  auto& parent = open_.back();
  parent.value.height = std::max(parent.value.height, value.height);
  if (parent.collection == Collection::sequence) {
    parent.value.json.append(",").append(value.json);
  } else if (parent.key) {
    add_to_mapping(parent, std::move(value.json));
  } else if (value.height > 0) {
    throw DecodeError{"a key is a list or a mapping, as in a template that was not rendered"};
  } else {
    parent.key = value.json.starts_with('"') ? std::move(value.json) : to_text(value.json);
  }
}

void YamlBuilder::add_to_mapping(Open& mapping, std::string json) {
  auto key = *std::exchange(mapping.key, std::nullopt);
  if (key == merge_mark) {
    merge(mapping, json);
    return;
  }
  if (options_.refuses_repeated_keys && !mapping.own_keys.insert(key).second)
    throw DecodeError{fmt::format("{:.66} is given twice", key)};
  mapping.entries[std::move(key)] = std::move(json);
}

void YamlBuilder::merge(Open& mapping, const std::string& json) {
  charge(json.size());
  const auto take_entries = [&](const Json& source) {
    if (!source.is_object()) throw DecodeError{"a merge key needs a mapping"};
    for (const auto field : source.fields()) {
      auto key = to_text(field.key());
      if (!mapping.own_keys.contains(key)) mapping.entries[std::move(key)] = field.dump();
    }
  };
  const auto merged = read_json(json, [&](const Json& root) {
    std::vector<Json> sources;
    if (json.starts_with('[')) {
      for (const auto item : root.items()) sources.push_back(item);
    } else {
      sources.push_back(root);
    }
    // Of a list, the first mapping wins.
    std::ranges::for_each(std::views::reverse(sources), take_entries);
  });
  if (!merged) throw DecodeError{merged.error().message};
}

void YamlBuilder::charge(std::size_t bytes) {
  copied_ += bytes;
  if (copied_ > allowance_) throw DecodeError{"its aliases expand too far"};
}

void YamlBuilder::check_depth(std::size_t height) const {
  if (open_.size() + height > options_.deepest)
    throw DecodeError{fmt::format("nested over {} deep", options_.deepest)};
}

}  // namespace plumb::kube
