#include "kube/base/url.hpp"

#include <array>

#include <curl/curl.h>

#include "kube/base/text.hpp"

namespace plumb::kube {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

CURLUPart curl_part(Url::Part part) {
  constexpr std::array parts{CURLUPART_URL,  CURLUPART_SCHEME, CURLUPART_USER, CURLUPART_PASSWORD,
                             CURLUPART_HOST, CURLUPART_PORT,   CURLUPART_PATH, CURLUPART_QUERY};
  return parts.at(static_cast<std::size_t>(part));
}

std::string read_part(CURLU* url, CURLUPart part, unsigned flags) {
  char* text = nullptr;
  return curl_url_get(url, part, &text, flags) == CURLUE_OK ? CurlText{text, curl_free}.get() : "";
}

}  // namespace

Url::Url() : url_(curl_url(), curl_url_cleanup) {}

Result<Url> Url::parse(const std::string& text) {
  Url url;
  return url.set(Part::all, text).map([&] { return std::move(url); });
}

std::string Url::get(Part part) const {
  const bool is_login = part == Part::user || part == Part::password;
  return read_part(url_.get(), curl_part(part), is_login ? CURLU_URLDECODE : 0U);
}

Result<> Url::set(Part part, const std::string& text) {
  if (!fits_in_header(text)) return fail("it has a control character");
  const auto error =
      curl_url_set(url_.get(), curl_part(part), text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (error != CURLUE_OK) return fail("{}", curl_url_strerror(error));
  return {};
}

std::string Url::port_or_default() const {
  return read_part(url_.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT);
}

std::string Url::host_and_port() const {
  const auto port = get(Part::port);
  return get(Part::host) + (port.empty() ? "" : ":" + port);
}

std::string Url::server() const {
  const auto text = get(Part::all);
  return text.substr(0, text.find('/', text.find("//") + 2));
}

std::string Url::path_and_query() const {
  const auto query = get(Part::query);
  return get(Part::path) + (query.empty() ? "" : "?" + query);
}

std::string url_escape(std::string_view text) {
  // A server would resolve these two as path segments. libcurl takes a size of 0 to mean strlen.
  if (text.empty() || text == "." || text == "..") return replace_all(text, ".", "%2E");
  const CurlText escaped{curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
                         curl_free};
  if (!escaped) throw std::bad_alloc{};
  return escaped.get();
}

std::string url_unescape(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText plain{
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free};
  return {plain.get(), static_cast<std::size_t>(size)};
}

void add_query_parameter(std::string& path, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  path += fmt::format("{}{}={}", without_query(path) == path ? '?' : '&', name, url_escape(value));
}

std::string with_brackets(const std::string& host) {
  return host.find(':') == std::string::npos ? host : "[" + host + "]";
}

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace plumb::kube
