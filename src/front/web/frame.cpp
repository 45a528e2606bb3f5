#include "front/web/frame.hpp"

#include <algorithm>
#include <cctype>

#include "analysis/report/html.hpp"
#include "analysis/report/markup.hpp"
#include "base/core/text.hpp"

namespace jobwarden {

std::string html_value(std::string_view text) { return html_text(text, 2 * text.size() + 1); }

std::string in_plain_words(std::string_view name, bool is_heading) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"cpu", "CPU"}, {"gpu", "GPU"}, {"gpus", "GPUs"}, {"kwh", "kWh"}, {"s", "second"}};
  if (name == "cpu_percent") return "CPUs busy";
  if (name == "gpu_percent") return "GPUs busy";
  std::string text;
  for (const auto word : split(name, '_')) {
    if (!text.empty()) text += word == "hours" ? '-' : ' ';
    text += spellings.contains(word) ? spellings.at(word) : word;
  }
  if (is_heading && !text.empty() && !text.starts_with("kWh"))
    text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

std::string html_link(const std::string& address, std::string_view text, std::string_view style,
                      std::size_t width) {
  return fmt::format(R"(<a href="{}"{}>{}</a>)", html_value(address),
                     style.empty() ? "" : fmt::format(" class=\"{}\"", style),
                     html_text(text, width));
}

std::string html_switch(const std::string& address, std::string_view text, bool is_shown) {
  return fmt::format(R"(<a href="{}" class="button"{}>{}</a>)", html_value(address),
                     is_shown ? R"( aria-current="true")" : "", html_text(text));
}

std::string html_input(const Fields& query, const std::string& name, std::string_view label,
                       std::string_view example, std::string_view type) {
  return fmt::format(
      R"(<label class="field-{1}"><small>{0}</small><input name="{1}" type="{2}" value="{3}" placeholder="{4}"></label>)",
      html_text(label), name, type, html_value(query.last(name).value_or("")), html_text(example));
}

std::string html_select(const Fields& query, const std::string& name, std::string_view label,
                        HtmlChoices choices) {
  const std::string chosen = query.last(name).value_or("");
  if (std::ranges::count(choices, chosen, &HtmlChoices::value_type::first) == 0)
    choices.emplace_back(chosen, chosen);
  std::string options;
  for (const auto& [value, text] : choices)
    options += fmt::format(R"(<option value="{}"{}>{}</option>)", html_value(value),
                           value == chosen ? " selected" : "", html_text(text, kWidestCell));
  return fmt::format(R"(<label><small>{}</small><select name="{}">{}</select></label>)",
                     html_text(label), name, options);
}

HttpResponse framed_page(const Visitor& visitor, std::string_view tab, std::string_view title,
                         std::string_view markup) {
  std::string tabs;
  for (const auto& [address, name] : {std::pair<std::string_view, std::string_view>("./", "Jobs"),
                                      {"usage", "Usage"},
                                      {"nodes", "Nodes"}}) {
    if (address != "nodes" || visitor.sees_all)
      tabs += fmt::format(R"(<a href="{}"{}>{}</a>)", address,
                          address == tab ? R"( aria-current="page")" : "", name);
  }
  return {fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<link rel="stylesheet" href="portal.css">
<title>{} · jobwarden</title></head>
<body><nav aria-label="Views"><div><b>jobwarden</b>{}<span>{}</span></div></nav>
<main>{}</main>
<script src="portal.js"></script></body></html>
)",
                      html_text(title), tabs, html_text(visitor.name.value_or(""), kWidestCell),
                      markup)};
}

std::string portal_style() {
  return page_style() +
#include "front/web/portal.css.inc"
      ;
}

std::string portal_script() {
  return page_script() +
#include "front/web/portal.js.inc"
      ;
}

}  // namespace jobwarden
