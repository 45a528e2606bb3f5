#include "analysis/fetch/http_client.hpp"

#include <array>

#include "analysis/fetch/libcurl.hpp"
#include "analysis/input/input.hpp"
#include "base/core/on_exit.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kLargestAnswer = 16'000'000;
constexpr long kConnectSeconds = 10;
// Prometheus gives up on a query after two minutes, and says so.
constexpr long kAnswerSeconds = 130;

/// Read for each request, since tokens are renewed. A message must not show a line.
std::vector<std::string> header_lines(const std::optional<Path>& file) {
  if (!file) return {};
  const std::string text = Input(*file).read_rest();
  std::vector<std::string> headers;
  for (const std::string_view line : filled_lines(text)) {
    if (line.starts_with('#')) continue;
    const auto colon = line.find_first_of(": \t");
    if (colon == 0 || colon == std::string_view::npos || line[colon] != ':')
      throw Failure("{}: expected lines such as 'Authorization: Bearer TOKEN'", file->string());
    headers.emplace_back(line);
  }
  return headers;
}

std::size_t keep_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* answer_pointer) {
  auto& answer = *static_cast<HttpAnswer*>(answer_pointer);
  answer.is_too_large = answer.body.size() + count > kLargestAnswer;
  if (answer.is_too_large) return 0;
  answer.body.append(bytes, count);
  return count;
}

std::string encode_form(CURL* handle, const HttpClient::Form& form) {
  const Libcurl& lib = Libcurl::get();
  std::vector<std::string> fields;
  for (const auto& [key, value] : form) {
    char* escaped = lib.curl_easy_escape(handle, value.data(), static_cast<int>(value.size()));
    if (escaped == nullptr) throw std::bad_alloc();
    fields.push_back(key + "=" + escaped);
    lib.curl_free(escaped);
  }
  return join(fields, "&");
}

}  // namespace

Result<std::string> parse_server_url(std::string_view text) {
  text = trim(text);
  if (!text.starts_with("http://") && !text.starts_with("https://"))
    return because("expected a URL such as http://prometheus:9090");
  const std::string_view rest = text.substr(text.find("//") + 2);
  // Otherwise a part of the password would be taken for the host, and be shown.
  const auto at = rest.rfind('@');
  if (at != std::string_view::npos && rest.find_first_of("/?#@ ") < at)
    return because("write / ? # @ and spaces in a user or a password as %2F %3F %23 %40 and %20");
  if (rest.find_first_of("?# ") != std::string_view::npos)
    return because("expected the server's URL, without a query");
  while (text.ends_with('/')) text.remove_suffix(1);
  return std::string(text);
}

HttpClient::HttpClient(HttpServer server) : server_(std::move(server)), name_(server_.url) {
  const std::size_t host = name_.find("//") + 2;
  if (const auto at = name_.rfind('@'); at != std::string::npos) name_.erase(host, at + 1 - host);
  std::ignore = header_lines(server_.headers_file);

  const Libcurl& lib = Libcurl::get();
  handle_.reset(lib.curl_easy_init(), lib.curl_easy_cleanup);
  CURL* handle = handle_.get();
  if (handle == nullptr) throw Failure("libcurl could not start");
  lib.curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  lib.curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  lib.curl_easy_setopt(handle, CURLOPT_TIMEOUT, kAnswerSeconds);
  lib.curl_easy_setopt(handle, CURLOPT_USERAGENT, "jobwarden");
  lib.curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_bytes);
  if (!server_.ca_file) return;
  std::ignore = or_throw(read_file(*server_.ca_file));
  lib.curl_easy_setopt(handle, CURLOPT_CAINFO, server_.ca_file->c_str());
}

Result<HttpAnswer> HttpClient::post(std::string_view path, const Form& form) {
  const Libcurl& lib = Libcurl::get();
  CURL* handle = handle_.get();
  curl_slist* headers = nullptr;
  const OnExit forget([&] {
    lib.curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
    lib.curl_slist_free_all(headers);
  });
  for (const std::string& line : header_lines(server_.headers_file))
    headers = lib.curl_slist_append(headers, line.c_str());
  HttpAnswer answer;
  std::array<char, CURL_ERROR_SIZE> why{};
  lib.curl_easy_setopt(handle, CURLOPT_URL, (server_.url + std::string(path)).c_str());
  lib.curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, encode_form(handle, form).c_str());
  lib.curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
  lib.curl_easy_setopt(handle, CURLOPT_WRITEDATA, &answer);
  lib.curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, why.data());
  const CURLcode code = lib.curl_easy_perform(handle);
  if (code != CURLE_OK && !answer.is_too_large) {
    // Its words for a bad URL or proxy may quote a password.
    const bool says_enough =
        why[0] == '\0' || code == CURLE_URL_MALFORMAT || code == CURLE_COULDNT_RESOLVE_PROXY;
    return because("{}", printable(says_enough ? lib.curl_easy_strerror(code) : why.data()));
  }
  lib.curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &answer.status);
  return answer;
}

}  // namespace jobwarden
