#include "analysis/report/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/report/layout.hpp"

namespace jobwarden {

std::string html_text(std::string_view text, std::size_t width) {
  std::string safe;
  for (const char c : clip(text, width)) {
    const bool markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

std::string html_section(std::string_view title, const std::string& markup) {
  if (markup.empty()) return "";
  return fmt::format("<section><h2>{}</h2>\n{}</section>\n", html_text(title), markup);
}

std::string html_list(const std::vector<std::string>& items) {
  std::string list;
  for (const auto& item : std::span(items).first(std::min(items.size(), kMostListed)))
    list += fmt::format("<li>{}</li>\n", html_text(item));
  if (items.size() > kMostListed)
    list += fmt::format("<li>and {} more, in the JSON</li>\n", items.size() - kMostListed);
  return list.empty() ? "" : "<ul class=\"card\">" + list + "</ul>";
}

std::string html_tile(std::string_view label, std::string_view value, std::string_view note) {
  return fmt::format("<div><small>{}</small><b>{}</b><small>{}</small></div>\n", html_text(label),
                     html_text(value), html_text(note));
}

std::string html_table(std::string_view label, std::string_view heads_markup,
                       std::string_view rows_markup) {
  return fmt::format(R"(<div class="card scroll" role="region" tabindex="0" aria-label="{}">)"
                     "<table><thead><tr>{}<tbody>\n{}</table></div>",
                     html_text(label), heads_markup, rows_markup);
}

std::string html_metric(std::string_view name, const Catalogue& catalogue) {
  const std::string title = catalogue.title_of(name);
  if (title == name) return html_text(name, kWidestCell);
  return fmt::format("{} <code>{}</code>", html_text(title, kWidestCell),
                     html_text(name, kWidestCell));
}

}  // namespace jobwarden
