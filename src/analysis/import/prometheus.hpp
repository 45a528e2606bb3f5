#pragma once

#include "analysis/import/labelled_line.hpp"

/// Prometheus's text, and the answers of its query API.
namespace jobwarden {

class Input;
class LabelledReader;

bool is_prometheus_line(std::string_view line);
std::unique_ptr<LabelledFormat> prometheus_format();

/// By the start of a JSON document.
bool is_prometheus_answer(std::string_view start);
/// One or more. Throws Failure.
void read_prometheus_answers(Input& input, LabelledReader& reader);

}  // namespace jobwarden
