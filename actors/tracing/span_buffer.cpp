#include "actors/tracing/span_buffer.hpp"

namespace plumb::tracing {

void SpanBuffer::add(Span span) {
  const std::scoped_lock lock{mutex_};
  if (ring_.size() < capacity_) {
    ring_.reserve(capacity_);
    ring_.push_back(std::move(span));
  } else {
    std::swap(ring_[added_ % capacity_], span);
  }
  ++added_;
}

std::uint64_t SpanBuffer::added() const {
  const std::scoped_lock lock{mutex_};
  return added_;
}

SpanPage SpanBuffer::read(std::uint64_t first, std::size_t most, const Target& target) const {
  const std::scoped_lock lock{mutex_};
  SpanPage page{.next = std::clamp(first, added_ - ring_.size(), added_)};
  page.missed = page.next - std::min(first, page.next);
  for (; page.next < added_ && most > 0; ++page.next, --most) {
    const auto& span = ring_[page.next % capacity_];
    if (target.covers(span.vpa)) page.spans.push_back(span);
  }
  page.has_more = page.next < added_;
  return page;
}

}  // namespace plumb::tracing
