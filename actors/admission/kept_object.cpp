#include "actors/admission/kept_object.hpp"

#include "kube/base/url.hpp"

namespace plumb::actors {
namespace {

/// Whoever is told reads the object afresh, so the events need not be parsed.
class ChangeNotifier final : public kube::BodySink {
 public:
  explicit ChangeNotifier(std::function<void()> ring) : ring_(std::move(ring)) {}

  Result<> consume(std::string_view) override {
    ring_();
    return {};
  }

 private:
  std::function<void()> ring_;
};

}  // namespace

kube::Request KeptObject::read() const {
  return {.path = kind_.path(key_), .lane = kube::Lane::urgent, .timeout = 10s};
}

void KeptObject::note_found(std::string_view object) {
  shell_ = kube::parse_partial_object(object).value_or(shell_);
  create_at_.reset();
}

Uptime KeptObject::note_missing(Uptime now) {
  if (!create_at_) create_at_ = now + (version().empty() ? 0s : 5s);
  return *create_at_;
}

kube::Request KeptObject::create() const {
  auto request = patch(encode_partial_object(kind_, key_, shell_));
  request.content_type = "application/apply-patch+yaml";
  return request;
}

kube::Request KeptObject::patch(std::string changes) const {
  return {.method = kube::Method::patch,
          .path = kind_.path(key_) + "?fieldManager=plumb",
          .body = std::move(changes),
          .content_type = kube::media::merge_patch,
          .lane = kube::Lane::urgent,
          .timeout = 10s};
}

std::optional<kube::Request> KeptObject::begin_watch(Uptime now, std::function<void()> on_news) {
  constexpr std::chrono::seconds lasts = 10min;
  if (is_watched_ || now < next_watch_) return std::nullopt;
  is_watched_ = true;
  next_watch_ = now + 10s;
  return kube::Request{
      .path = fmt::format("{}?watch=true&resourceVersion=0&timeoutSeconds={}&fieldSelector={}",
                          kind_.path(key_.ns), lasts.count(),
                          kube::url_escape("metadata.name=" + key_.name.str())),
      .lane = kube::Lane::watch,
      .timeout = lasts + 30s,
      .sink = std::make_shared<ChangeNotifier>(std::move(on_news))};
}

}  // namespace plumb::actors
