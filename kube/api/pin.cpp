#include "kube/api/pin.hpp"

#include "kube/api/pod_patch.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

/// A misspelt field must not pin less, or for longer, than its author meant.
void allow_only(const Json& object, std::initializer_list<std::string_view> known) {
  for (const auto field : object.fields()) {
    if (std::ranges::count(known, field.key()) == 0)
      field.reject(fmt::format("the field is not one of {}", fmt::join(known, ", ")));
  }
}

PerResource<std::optional<Allocation>> decode_pinned_container(const Json& json) {
  constexpr Amount largest{100'000'000'000'000};
  allow_only(json, {"requests", "limits"});
  for (const auto side : json.fields()) allow_only(side, {"cpu", "memory"});
  const auto stated = json.requirements();
  PerResource<std::optional<Allocation>> pinned;
  for (const auto resource : all_resources) {
    const Allocation size{amount_in(stated.requests, resource), amount_in(stated.limits, resource)};
    const auto reject = [&](std::string_view problem) {
      json.reject(fmt::format("its {} {}", name_of(resource), problem));
    };
    if (stated.limits[resource] && size.request.value == 0) reject("limit needs a request");
    if (std::min(size.request, size.limit).value < 0) reject("is negative");
    if (std::max(size.request, size.limit) > largest) reject("is too large");
    if (stated.limits[resource] && size.limit < size.request) reject("request is above its limit");
    if (stated.requests[resource]) pinned[resource] = size;
  }
  return pinned;
}

Pin decode_pin(const Json& json) {
  allow_only(json, {"version", "containers", "until", "command", "by", "at", "reason"});
  if (json["version"].integer().value_or(1) != 1) json["version"].reject("it is not 1");
  const auto containers = json["containers"].fields();
  if (containers.size() == 0 || containers.size() > most_containers)
    throw DecodeError{fmt::format("it must have 1 to {} containers", most_containers)};
  Pin pin{.until = json["until"].time(), .asked = decode_command_record(json)};
  for (const auto one : containers) pin.containers[Name{one.key()}] = decode_pinned_container(one);
  return pin;
}

}  // namespace

std::optional<Allocation> Pin::size_of(const Name& container, Resource resource) const {
  const auto found = containers.find(container);
  return found == containers.end() ? std::nullopt : found->second[resource];
}

Sizes Pin::sizes() const {
  Sizes all;
  for (const auto& [name, size] : containers)
    all[name] = {size.cpu.value_or(Allocation{}), size.memory.value_or(Allocation{})};
  return all;
}

std::string encode_pin(const Pin& pin) {
  auto json = encode_command_record(pin.asked);
  json["version"] = 1;
  if (pin.until) json["until"] = format_time(*pin.until);
  for (const auto& [name, size] : pin.containers) {
    for (const auto resource : all_resources) {
      if (!size[resource]) continue;
      const auto put = [&, &container = json["containers"][name.view()]](auto side, Amount amount) {
        container[side][name_of(resource)] = quantity_of(resource, amount).str();
      };
      put("requests", size[resource]->request);
      if (size[resource]->limit.value > 0) put("limits", size[resource]->limit);
    }
  }
  return to_text(json);
}

Result<Pin> parse_pin(std::string_view text) { return decode(text, decode_pin); }

}  // namespace plumb::kube
