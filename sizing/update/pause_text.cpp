#include "sizing/update/pause_text.hpp"

#include "sizing/decrease/rollback.hpp"

namespace plumb::sizing {

std::string until_phrase(std::optional<Time> until) {
  return until ? " until " + kube::format_time(*until) : "";
}

HoldText text_of(const kube::Pause& pause, const Name& ns) {
  const auto paused = [&](std::string object, std::string_view what, std::string_view annotation,
                          std::string_view resume) {
    const auto asked = pause.asked.str();
    return HoldText{
        std::move(object),
        fmt::format("{} is paused{} by the annotation {}{}{}", what, until_phrase(pause.until),
                    annotation, asked.empty() ? "" : ", set", asked),
        fmt::format("run plumb resume {}, or remove the annotation to resume updates", resume)};
  };
  switch (pause.cause) {
    case kube::Pause::Cause::vpa:
      return paused("", "the VPA", kube::pause_keys.paused, "on it");
    case kube::Pause::Cause::name_space:
      return paused("Namespace/" + ns.str(), "the namespace", kube::pause_keys.paused,
                    "-n " + ns.str());
    case kube::Pause::Cause::cluster:
      return paused(fmt::format("Namespace/{}", kube::system_namespace), "the whole cluster",
                    kube::cluster_pause_keys.paused, "-A");
    case kube::Pause::Cause::unreadable_pin:
      break;
  }
  return {.cause = fmt::format("the VPA is paused because its annotation {} cannot be read",
                               kube::pin_annotation),
          .remedy = "run plumb pin or plumb unpin on it"};
}

HoldText text_of(const kube::Pin& pin) {
  const auto asked = pin.asked.str();
  return {.cause = fmt::format("the size is pinned{} ({}){}{}", until_phrase(pin.until),
                               describe(pin.sizes()), asked.empty() ? "" : ", set", asked),
          .remedy = "run plumb unpin on it to follow the recommendation again"};
}

}  // namespace plumb::sizing
