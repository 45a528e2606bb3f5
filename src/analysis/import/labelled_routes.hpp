#pragma once

#include "analysis/import/import.hpp"
#include "analysis/import/labelled_line.hpp"

namespace jobwarden {

/// Where the readings of some fields are gathered, until all files are read.
struct Route {
  std::string group;  ///< The target's name, or the field's own if it is incomplete.
  Target target;
  Scope scope = Scope::node;
  bool is_incomplete = false;  ///< Its mapping adds to it, or divides it.
  std::string addend;          ///< Set if it is only added to the target.
  const LabelledKind* kind = nullptr;
};

/// One of the series that a field feeds.
struct Outlet {
  std::size_t route = 0;
  std::string id;
  double factor = 1;
};

/// Says by the mappings what a field of a labelled line is to us.
class LabelledRoutes {
 public:
  explicit LabelledRoutes(Import& import) : import_(import) {}

  /// None if it is left out.
  Result<std::vector<Outlet>> outlets_of(const LabelledKind& kind, const LabelledLine& line,
                                         const LabelledLine::Field& field, const std::string& node);

  const std::vector<Route>& all() const { return routes_; }
  std::size_t metrics() const { return units_.size(); }
  /// For the counters that may be rates.
  const ByName<std::string>& rate_hints() const { return rate_hints_; }
  /// Throws Failure if a series is missing that a mapping needs.
  void require_needed() const;
  void warn_of_unmapped();

 private:
  struct Meaning {
    Target target;
    bool is_addend = false;
  };

  std::vector<Meaning> find_meanings(const LabelledKind& kind, const std::string& name,
                                     const std::string& shown, const std::string& unit);
  void note_needs(const Mapping& mapping, const LabelledLine& line);
  void note_rate_hint(const Target& target, const std::string& name, const char* format);

  Import& import_;
  std::vector<Route> routes_;
  std::map<std::tuple<std::string, bool, Scope, std::string>, std::size_t> numbers_;
  // By format, name and unit.
  std::map<std::tuple<std::string_view, std::string, std::string>, std::vector<Meaning>> meanings_;
  ByName<std::string> units_;  // By group.
  ByName<bool> needed_;
  ByName<std::string> rate_hints_;
  std::map<const LabelledKind*, std::set<std::string>> unmapped_;
};

/// As a mapping has it, with '.', or as a report shows it, with '_'.
std::string name_of_field(const LabelledLine& line, const LabelledLine::Field& field, char joint);

}  // namespace jobwarden
