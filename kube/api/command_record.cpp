#include "kube/api/command_record.hpp"

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

/// These end up in conditions and checkpoints, so a hand-written one must not be long.
Name short_text(const Json& json) {
  auto text = json.text().substr(0, longest_reason + 1);
  if (text.size() <= longest_reason) return Name{text};
  const auto continues_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (continues_character(text.back())) text.remove_suffix(1);
  return Name{text.substr(0, text.size() - 1)};
}

}  // namespace

std::string CommandRecord::str() const {
  std::string text;
  if (!by.empty()) text += " by " + by.str();
  if (at != Time{}) text += " at " + format_time(at);
  if (!reason.empty()) text += fmt::format(" ({})", reason);
  return text;
}

nlohmann::json encode_command_record(const CommandRecord& record) {
  nlohmann::json json{
      {"command", record.command.view()}, {"by", record.by.view()}, {"at", format_time(record.at)}};
  if (!record.reason.empty()) json["reason"] = record.reason.view();
  return json;
}

CommandRecord decode_command_record(const Json& json) {
  return {short_text(json["command"]), short_text(json["by"]), json["at"].time().value_or(Time{}),
          short_text(json["reason"])};
}

}  // namespace plumb::kube
