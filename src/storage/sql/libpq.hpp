#pragma once

#include <libpq-fe.h>

#include "base/os/shared_library.hpp"

namespace jobwarden {

/// libpq, loaded on first use. Linked, it would load TLS, Kerberos and LDAP libraries into each of
/// the three processes of every `run`.
struct Libpq {
  /// Throws Failure if it is not installed.
  static const Libpq& get() {
    static const Libpq loaded{
        SharedLibrary::require("libpq.so.5", "a PostgreSQL store needs libpq (Debian's libpq5)")};
    return loaded;
  }

  SharedLibrary library;
  JOBWARDEN_LOADED(PQclear);
  JOBWARDEN_LOADED(PQcmdTuples);
  JOBWARDEN_LOADED(PQconnectdbParams);
  JOBWARDEN_LOADED(PQconninfoFree);
  JOBWARDEN_LOADED(PQconninfoParse);
  JOBWARDEN_LOADED(PQerrorMessage);
  JOBWARDEN_LOADED(PQexec);
  JOBWARDEN_LOADED(PQexecParams);
  JOBWARDEN_LOADED(PQfinish);
  JOBWARDEN_LOADED(PQftype);
  JOBWARDEN_LOADED(PQgetResult);
  JOBWARDEN_LOADED(PQgetisnull);
  JOBWARDEN_LOADED(PQgetlength);
  JOBWARDEN_LOADED(PQgetvalue);
  JOBWARDEN_LOADED(PQnfields);
  JOBWARDEN_LOADED(PQntuples);
  JOBWARDEN_LOADED(PQputCopyData);
  JOBWARDEN_LOADED(PQputCopyEnd);
  JOBWARDEN_LOADED(PQresultErrorField);
  JOBWARDEN_LOADED(PQresultStatus);
  JOBWARDEN_LOADED(PQserverVersion);
  JOBWARDEN_LOADED(PQsetNoticeProcessor);
  JOBWARDEN_LOADED(PQstatus);
};

}  // namespace jobwarden
