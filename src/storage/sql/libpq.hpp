#pragma once

#include <libpq-fe.h>

#include "base/os/shared_library.hpp"

#define JOBWARDEN_LIBPQ_FUNCTION(name) \
  decltype(::name)* const name = library.find<decltype(::name)>(#name)

namespace jobwarden {

/// libpq, loaded on first use. Linked, it would load TLS, Kerberos and LDAP libraries into each of
/// the three processes of every `run`.
struct Libpq {
  /// Throws Failure if it is not installed.
  static const Libpq& get() {
    static const Libpq loaded{
        or_throw(SharedLibrary::open("libpq.so.5").map_error([](const auto& why) {
          return Error("a PostgreSQL store needs libpq (Debian's libpq5): " + why.message);
        }))};
    return loaded;
  }

  SharedLibrary library;
  JOBWARDEN_LIBPQ_FUNCTION(PQclear);
  JOBWARDEN_LIBPQ_FUNCTION(PQcmdTuples);
  JOBWARDEN_LIBPQ_FUNCTION(PQconnectdbParams);
  JOBWARDEN_LIBPQ_FUNCTION(PQconninfoFree);
  JOBWARDEN_LIBPQ_FUNCTION(PQconninfoParse);
  JOBWARDEN_LIBPQ_FUNCTION(PQerrorMessage);
  JOBWARDEN_LIBPQ_FUNCTION(PQexec);
  JOBWARDEN_LIBPQ_FUNCTION(PQexecParams);
  JOBWARDEN_LIBPQ_FUNCTION(PQfinish);
  JOBWARDEN_LIBPQ_FUNCTION(PQftype);
  JOBWARDEN_LIBPQ_FUNCTION(PQgetResult);
  JOBWARDEN_LIBPQ_FUNCTION(PQgetisnull);
  JOBWARDEN_LIBPQ_FUNCTION(PQgetlength);
  JOBWARDEN_LIBPQ_FUNCTION(PQgetvalue);
  JOBWARDEN_LIBPQ_FUNCTION(PQnfields);
  JOBWARDEN_LIBPQ_FUNCTION(PQntuples);
  JOBWARDEN_LIBPQ_FUNCTION(PQputCopyData);
  JOBWARDEN_LIBPQ_FUNCTION(PQputCopyEnd);
  JOBWARDEN_LIBPQ_FUNCTION(PQresultErrorField);
  JOBWARDEN_LIBPQ_FUNCTION(PQresultStatus);
  JOBWARDEN_LIBPQ_FUNCTION(PQserverVersion);
  JOBWARDEN_LIBPQ_FUNCTION(PQsetNoticeProcessor);
  JOBWARDEN_LIBPQ_FUNCTION(PQstatus);
};

}  // namespace jobwarden

#undef JOBWARDEN_LIBPQ_FUNCTION
