#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/samples/catalogue.hpp"

/// The pieces of HTML that page/style.css knows. Each escapes its text, and takes markup as it is.
namespace jobwarden {

// These keep a page small enough to mail; the JSON has the rest.
constexpr std::size_t kMostListed = 200;
constexpr std::size_t kWidestText = 1000;
constexpr std::size_t kWidestCell = 80;

/// Printable, cut to that width, and safe in an element or a quoted attribute.
std::string html_text(std::string_view text, std::size_t width = kWidestText);

/// Empty if the markup is.
std::string html_section(std::string_view title, const std::string& markup);

/// Empty if there are no items.
std::string html_list(const std::vector<std::string>& items);

/// One figure, for a <div class="tiles">.
std::string html_tile(std::string_view label, std::string_view value, std::string_view note);

/// In a box that scrolls, by keyboard too, if the table does not fit.
std::string html_table(std::string_view label, std::string_view heads_markup,
                       std::string_view rows_markup);

/// Its title, with its name beside it.
std::string html_metric(std::string_view name, const Catalogue& catalogue);

}  // namespace jobwarden
