#include <fmt/format.h>

#include "analysis/report/html.hpp"

namespace jobwarden {
namespace {

// clang-format off: each file needs those before it.
constexpr std::string_view kPageStyle =
#include "uplot/uPlot.min.css.inc"
#include "analysis/report/page/style.css.inc"
#include "analysis/report/page/charts.css.inc"
    ;
constexpr std::string_view kPageScript =
#include "analysis/report/page/basics.js.inc"
#include "analysis/report/page/names.js.inc"
#include "analysis/report/page/zoom.js.inc"
#include "analysis/report/page/tooltip.js.inc"
#include "analysis/report/page/plot.js.inc"
#include "analysis/report/page/chart.js.inc"
#include "analysis/report/page/lines.js.inc"
#include "analysis/report/page/detail.js.inc"
#include "analysis/report/page/peers.js.inc"
#include "analysis/report/page/timeline.js.inc"
#include "analysis/report/page/heat_map.js.inc"
#include "analysis/report/page/roofline.js.inc"
#include "analysis/report/page/main.js.inc"
    ;
// clang-format on
constexpr std::string_view kUplotScript =
#include "uplot/uPlot.iife.min.js.inc"
    ;
constexpr std::string_view kUplotLicence =
#include "uplot/LICENSE.inc"
    ;

}  // namespace

bool html_has_charts() { return !kUplotScript.empty(); }

std::string page_style() { return std::string(kPageStyle); }

std::string page_script() {
  if (!html_has_charts()) return "";
  // In a function, so that its names do not meet those of a page's other scripts.
  return fmt::format("/* uPlot\n{}*/\n{}\n(() => {{\n\"use strict\";\n{}}})();\n", kUplotLicence,
                     kUplotScript, kPageScript);
}

}  // namespace jobwarden
