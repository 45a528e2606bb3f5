#pragma once

#include "analysis/import/labelled_line.hpp"

/// InfluxDB line protocol, as Telegraf, cc-metric-collector and `influx_inspect export` write it.
namespace jobwarden {

bool is_protocol_line(std::string_view line);
std::unique_ptr<LabelledFormat> line_protocol_format();

}  // namespace jobwarden
