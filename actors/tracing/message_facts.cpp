#include "actors/tracing/message_facts.hpp"

#include <boost/core/demangle.hpp>

#include "kube/base/url.hpp"
#include "messages/recommender.hpp"
#include "messages/updater.hpp"

namespace plumb::tracing {
namespace {

Name outcome_of(const kube::Response& response) {
  constexpr std::array<std::string_view, 5> failures{"", "unsent", "timed out", "broken", "fenced"};
  if (response.failure == kube::Failure::none) return Name{std::to_string(response.status)};
  return Name{failures[static_cast<std::size_t>(response.failure)]};
}

std::string_view last_part_of(std::string_view qualified) {
  return qualified.substr(qualified.rfind(':') + 1);
}

}  // namespace

Name type_of(const caf::mailbox_element& mail) {
  const auto& content = mail.content();
  if (content.empty()) return Name{"Nothing"};
  const auto* const type = content.type(0).second;
  if (!type) {
    if (content.match_element<caf::down_msg>(0)) return Name{"Down"};
    return Name{content.match_element<caf::exit_msg>(0) ? "Exit" : "Error"};
  }
  thread_local std::unordered_map<const std::type_info*, Name> names;
  auto& name = names[type];
  if (name.empty()) name = Name{last_part_of(boost::core::demangle(type->name()))};
  return name;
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
  if (const auto* const done = content_as<msg::Completed>(mail)) return outcome_of(done->response);
  if (const auto* const reply = content_as<msg::Reply>(mail)) return outcome_of(reply->response);
  if (const auto* const record = content_as<msg::Record>(mail)) return Name{record->event.reason};
  if (const auto* const news = content_as<msg::ObjectsChanged>(mail))
    return Name{fmt::format("{}: {}", news->kind->plural, news->changes.size())};
  return {};
}

bool joins_a_queue(const caf::mailbox_element& mail) {
  return content_as<msg::ProposeStatus>(mail) || content_as<msg::SaveCheckpoints>(mail) ||
         content_as<msg::RequestPermit>(mail) || content_as<msg::MayEvict>(mail);
}

bool ends_a_wait(const caf::mailbox_element& mail) {
  return content_as<msg::TakeWrites>(mail) || content_as<msg::Permit>(mail) ||
         content_as<msg::EvictionsGranted>(mail);
}

}  // namespace plumb::tracing
