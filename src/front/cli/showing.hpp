#pragma once

#include <functional>
#include <vector>

#include "front/cli/output.hpp"
#include "front/cli/settings.hpp"
#include "model/job/job_report.hpp"

/// Results go where --json, --csv and --html say, and otherwise to the terminal.
namespace jobwarden {

/// Prints the reports and writes --json and --html.
void show_reports(const Settings& settings, const Reports& reports);

struct Tables {
  std::function<void(const Write&)> json;
  std::function<void(const Write&)> csv;
  std::function<std::string()> text;
  Readers json_readers = Readers::by_umask;
};

/// Writes --json and --csv, and prints the text unless one of them goes to standard output.
void write_tables(const Settings& settings, const Tables& tables);

}  // namespace jobwarden
