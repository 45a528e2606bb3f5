#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobwarden {

/// Names and values, decoded. A name can come several times.
class Fields {
 public:
  Fields() = default;
  Fields(std::initializer_list<std::pair<const std::string, std::string>> fields)
      : fields_(fields) {}

  void add(std::string name, std::string value) {
    fields_.emplace(std::move(name), std::move(value));
  }

  /// Those that are not empty, as a form sends what was left blank.
  std::vector<std::string> all(std::string_view name) const;
  std::optional<std::string> last(std::string_view name) const;
  std::vector<std::string> names() const;
  std::size_t count(std::string_view name) const { return fields_.count(name); }

  /// With that value in the place of the old ones. An empty one removes the name.
  Fields with(const std::string& name, const std::string& value) const;

  /// `page` with these as its query. It is relative, so that it holds under any prefix.
  std::string address(std::string_view page) const;

 private:
  std::multimap<std::string, std::string, std::less<>> fields_;
};

struct HttpRequest {
  std::string method;
  std::string path;
  Fields query;
  Fields headers;  ///< By their names in lower case.
  Fields cookies;
  int socket = -1;
};

struct HttpResponse {
  std::string body;
  std::string type = "text/html; charset=utf-8";
  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
};

}  // namespace jobwarden
