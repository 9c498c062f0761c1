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

Name type_of(const caf::mailbox_element& mail);
Name sender_of(const caf::mailbox_element& mail);
Name detail_of(const caf::mailbox_element& mail);

/// Whether its receiver may put the VPA in a queue, and come back to it on another occasion.
bool joins_a_queue(const caf::mailbox_element& mail);

/// Whether the message tells a VPA's actor that it has reached the front of such a queue.
bool ends_a_wait(const caf::mailbox_element& mail);

}  // namespace plumb::tracing
