#pragma once

#include <array>
#include <string_view>

namespace plumb {

/// A way to run the controller: all roles in one process, or one in place of an upstream container.
struct Command {
  std::string_view name;
  std::string_view summary;
  bool recommends = false;
  bool updates = false;
  bool admits = false;
  /// For metrics and probes.
  std::string_view address;
  /// Empty if the role needs no leader.
  std::string_view lease;

  bool is_all_in_one() const { return recommends && updates && admits; }
};

inline constexpr std::array<Command, 4> commands{{
    {"run", "Run all three roles in one process, with any number of replicas", true, true, true,
     ":8942", "plumb"},
    {"recommender", "Recommend requests from the usage of containers", true, false, false, ":8942",
     "vpa-recommender-lease"},
    {"updater", "Evict or resize pods that are far from their recommendation", false, true, false,
     ":8943", "vpa-updater"},
    {"admission-controller", "Size new pods and validate VPAs", false, false, true, ":8944", ""},
}};

inline constexpr const Command& all_in_one_command = commands.front();

}  // namespace plumb
