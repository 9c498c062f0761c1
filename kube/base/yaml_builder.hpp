#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/base/yaml.hpp"

namespace plumb::kube {

/// Makes the JSON text of one document from a parser's events. It holds text and no tree, which
/// would take a hundred times the memory. Throws `DecodeError`.
class YamlBuilder {
 public:
  /// Anchors, aliases and merge keys may copy `allowance` bytes in all.
  YamlBuilder(const YamlOptions& options, std::size_t allowance)
      : options_(options), allowance_(allowance) {}

  enum class Collection : bool { sequence, mapping };

  /// An `anchor` may be empty.
  void open(Collection collection, std::string anchor = {});
  void close();
  void scalar(std::string json, const std::string& anchor = {});
  void alias(const std::string& anchor);

  bool expects_key() const;
  /// Instead of a key: the next value is a mapping, or a list of them, to take the entries from.
  void merge_key();

  std::size_t copied() const { return copied_; }
  std::string take() { return std::move(root_); }

 private:
  struct Value {
    std::string json;
    /// How many collections deep it is.
    std::size_t height = 0;
  };

  struct Open {
    Collection collection;
    std::string anchor;
    /// Of a sequence, the items so far.
    Value value;
    /// Of a mapping. Both are JSON.
    std::map<std::string, std::string> entries;
    /// Kept only to refuse repeated keys.
    std::set<std::string> own_keys;
    std::optional<std::string> key;
  };

  void add(Value value, const std::string& anchor);
  void add_to_mapping(Open& mapping, std::string json);
  void merge(Open& mapping, const std::string& json);
  void charge(std::size_t bytes);
  void check_depth(std::size_t height) const;

  YamlOptions options_;
  std::size_t allowance_;
  std::size_t copied_ = 0;
  std::vector<Open> open_;
  std::map<std::string, Value> anchors_;
  std::string root_ = "null";
};

}  // namespace plumb::kube
