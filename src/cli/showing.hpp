#pragma once

#include <functional>
#include <vector>

#include "cli/settings.hpp"
#include "job/job_report.hpp"

/// Results go where --json, --csv and --html say, and otherwise to the terminal.
namespace jobwarden {

struct Reports {
  std::vector<JobReport> jobs;
  bool as_list = false;  ///< The JSON is an array, however many there are.
};

/// Prints the reports and writes --json and --html.
void show_reports(const Settings& settings, const Reports& reports);

struct Tables {
  std::function<std::string()> json;
  std::function<std::string()> csv;
  std::function<std::string()> text;
};

/// Writes --json and --csv, and prints the text unless one of them goes to standard output.
void write_tables(const Settings& settings, const Tables& tables);

}  // namespace jobwarden
