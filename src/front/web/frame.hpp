#pragma once

#include "analysis/report/markup.hpp"
#include "app/query/visits.hpp"
#include "front/web/http.hpp"

/// What the portal's pages share. Like those of markup.hpp, these escape their text, and take
/// markup as it is.
namespace jobwarden {

/// `tab` is the address of the view that it belongs to.
HttpResponse framed_page(const Visitor& visitor, std::string_view tab, std::string_view title,
                         std::string_view markup);

/// Whole, as a value of an attribute.
std::string html_value(std::string_view text);

/// "idle GPU" for idle_gpu; with `is_heading`, "Idle GPU".
std::string in_plain_words(std::string_view name, bool is_heading = false);

std::string html_link(const std::string& address, std::string_view text,
                      std::string_view style = "", std::size_t width = kWidestCell);

/// One of several views of a thing, of which one is shown.
std::string html_switch(const std::string& address, std::string_view text, bool is_shown);

/// Labelled fields of a form, with the values of `query`. A choice has a value and a text.
std::string html_input(const Fields& query, const std::string& name, std::string_view label,
                       std::string_view example = "", std::string_view type = "text");
using HtmlChoices = std::vector<std::pair<std::string, std::string>>;
std::string html_select(const Fields& query, const std::string& name, std::string_view label,
                        HtmlChoices choices);

std::string portal_style();
std::string portal_script();

}  // namespace jobwarden
