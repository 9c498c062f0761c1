#include "actors/tracing/message_facts.hpp"

#include <boost/core/demangle.hpp>

#include "kube/base/url.hpp"
#include "messages/leadership.hpp"

namespace plumb::tracing {
namespace {

constexpr auto triggers_by_type = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"AddSamples", "new usage samples"},
    {"Decoded", "a watch event"},
    {"Down", "the end of an actor"},
    {"Inherit", "earlier usage history"},
    {"ObjectsChanged", "a watch event"},
    {"Observe", "a change in the cluster"},
    {"Recheck", "the periodic check"},
    {"Resign", "the shutdown of this replica"},
    {"SetClearance", "a change in the webhook's health"},
    {"TakeWrites", "a checkpoint that is due"},
    {"Wake", "a timer"},
});

MessageType message_type_named(std::string_view name) {
  for (const auto& [type, trigger] : triggers_by_type) {
    if (type == name) return {Name{name}, Name{trigger}};
  }
  return {Name{name}, Name{fmt::format("the message {}", name)}};
}

std::string_view last_part_of(std::string_view qualified) {
  return qualified.substr(qualified.rfind(':') + 1);
}

}  // namespace

std::string outcome_of(const kube::Response& response) {
  constexpr std::array<std::string_view, 5> failures{"", "unsent", "timed out", "broken", "fenced"};
  if (response.failure == kube::Failure::none) return std::to_string(response.status);
  return std::string{failures[static_cast<std::size_t>(response.failure)]};
}

const MessageType& type_of(const caf::mailbox_element& mail) {
  thread_local const std::array of_caf{message_type_named("Nothing"), message_type_named("Down"),
                                       message_type_named("Exit"), message_type_named("Error")};
  const auto& content = mail.content();
  if (content.empty()) return of_caf[0];
  const auto* const type = content.type(0).second;
  if (!type) {
    if (content.match_element<caf::down_msg>(0)) return of_caf[1];
    return of_caf[content.match_element<caf::exit_msg>(0) ? 2 : 3];
  }
  thread_local std::unordered_map<const std::type_info*, MessageType> known;
  auto& found = known[type];
  if (found.name.empty())
    found = message_type_named(last_part_of(boost::core::demangle(type->name())));
  return found;
}

Name sender_of(const caf::mailbox_element& mail) {
  // Every actor is in this process.
  return Name{mail.sender ? static_cast<caf::local_actor*>(mail.sender->get())->name() : "outside"};
}

Name detail_of(const caf::mailbox_element& mail) {
  if (const auto* const call = content_as<msg::Call>(mail)) {
    const auto& request = call->request;
    return Name{fmt::format("{} {}", name_of(request.method), kube::without_query(request.path))};
  }
  if (const auto* const done = content_as<msg::Completed>(mail))
    return Name{outcome_of(done->response)};
  if (const auto* const reply = content_as<msg::Reply>(mail))
    return Name{outcome_of(reply->response)};
  if (const auto* const record = content_as<msg::Record>(mail)) return Name{record->event.reason};
  if (const auto* const news = content_as<msg::ObjectsChanged>(mail))
    return Name{fmt::format("{}: {}", news->kind->plural, news->changes.size())};
  return {};
}

}  // namespace plumb::tracing
