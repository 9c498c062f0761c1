#include "kube/api/pause.hpp"

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

constexpr std::string_view until_prefix = "until=";

}  // namespace

std::string encode_pause_value(std::optional<Time> until) {
  return until ? fmt::format("{}{}", until_prefix, format_time(*until)) : "true";
}

std::optional<Pause> decode_pause(const StringMap& annotations, Pause::Cause cause) {
  const auto& keys = cause == Pause::Cause::cluster ? cluster_pause_keys : pause_keys;
  const auto value = annotations.find(keys.paused);
  if (!value || value == "false" || value == "False") return std::nullopt;
  Pause pause{cause};
  if (value->starts_with(until_prefix))
    pause.until = parse_time(value->substr(until_prefix.size())).value_or(std::nullopt);
  if (const auto record = annotations.find(keys.record))
    pause.asked = decode(*record, decode_command_record).value_or(CommandRecord{});
  return pause;
}

}  // namespace plumb::kube
