#pragma once

#include "kube/base/json_text.hpp"
#include "kube/base/name.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

class Json;

/// Holds the `CommandRecord` of the last command that changed a VPA or a namespace.
inline constexpr std::string_view last_command_annotation = "plumb.vpa/last-command";

inline constexpr std::size_t longest_reason = 200;

/// Who ran a command such as `plumb pause`, when, and why. Any part may be empty.
struct CommandRecord {
  Name command;
  Name by;
  Time at;
  Name reason;

  /// ` by alice at 2026-01-02T03:04:05Z (the reason)`, without the parts that are empty.
  std::string str() const;

  bool operator==(const CommandRecord&) const = default;
};

nlohmann::json encode_command_record(const CommandRecord& record);

/// Throws `DecodeError`.
CommandRecord decode_command_record(const Json& json);

}  // namespace plumb::kube
