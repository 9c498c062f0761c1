#pragma once

#include "messages/cluster.hpp"

// What tracing knows about particular messages. Any other is traced by its type alone.
namespace plumb::tracing {

/// Null unless that is what the mail holds.
template <class Message>
const Message* content_as(const caf::mailbox_element& mail) {
  const auto& content = mail.content();
  const auto* const type = content.empty() ? nullptr : content.type(0).second;
  return type && *type == typeid(Message) ? static_cast<const Message*>(content.get(0)) : nullptr;
}

struct MessageType {
  Name name;
  /// For a trace that starts with such a message.
  Name trigger;
};

/// The reference lasts as long as the thread.
const MessageType& type_of(const caf::mailbox_element& mail);

Name sender_of(const caf::mailbox_element& mail);
Name detail_of(const caf::mailbox_element& mail);

/// The HTTP status, or why there is none.
std::string outcome_of(const kube::Response& response);

}  // namespace plumb::tracing
